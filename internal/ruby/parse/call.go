package parse

import "strconv"

// postfix parses a primary with the calls and indexes that follow it.
func (p *parser) postfix() Node {
	defer p.unwind(p.nesting)
	n := p.primary()
	for {
		c := p.space()
		if c == '\n' {
			// A chain may go on with a dot at the start of a later line.
			end := p.pos
			c = p.blank()
			if (c != '.' || p.ahead(1) == '.') && !p.sees("&.") {
				p.pos = end
				return n
			}
		}
		switch {
		case c == '.' && p.ahead(1) != '.':
			p.pos++
			n = p.method(n, false)
		case c == '&' && p.ahead(1) == '.':
			p.pos += 2
			n = p.method(n, true)
		case c == ':' && p.ahead(1) == ':':
			p.pos += 2
			p.blank()
			if at, name := p.at(), p.name(); p.constant(name) {
				n = &Const{At: at, Scope: n, Name: name}
			} else {
				n = p.method(n, false)
			}
		case c == '[':
			call := &Call{At: p.at(), Recv: n, Name: "[]"}
			p.enclosedArguments(call, "]")
			n = call
		default:
			return n
		}
		p.deeper()
	}
}

func (p *parser) method(recv Node, safe bool) Node {
	p.blank()
	call := &Call{At: p.at(), Recv: recv, Name: p.word(), Safe: safe}
	switch {
	case call.Name != "":
		p.pos += len(call.Name)
	case p.peek() == '(':
		call.Name = "call"
	default:
		call.Name = p.operatorName()
		if call.Name == "" {
			p.unexpected("a method name")
		}
	}
	p.callTail(call)
	return call
}

// identifier parses what starts with a name that is no keyword.
func (p *parser) identifier(name string) Node {
	at := p.at()
	if p.constant(name) {
		return &Const{At: at, Name: name}
	}
	p.pos += len(name)
	if local := p.local(name); local != nil && !p.mustBeCall() && p.peek() != '{' {
		return local
	}
	call := &Call{At: at, Name: name}
	p.callTail(call)
	return call
}

// constant takes the name that is next if it is a constant's and not a method's.
func (p *parser) constant(name string) bool {
	start := p.pos
	if !isUpper(p.peek()) || !isNamePart(name[len(name)-1]) {
		return false
	}
	p.pos += len(name)
	if p.mustBeCall() {
		p.pos = start
		return false
	}
	return true
}

// mustBeCall reports whether what follows a name could not follow a variable.
func (p *parser) mustBeCall() bool {
	if p.peek() == '(' {
		return true
	}
	c := p.space()
	return (isNamePart(c) || oneOf(c, "\"'@")) && p.startsArgument()
}

// local finds a variable. In a block with no parameters, _1 to _9 make themselves.
func (p *parser) local(name string) *Local {
	if s := p.scope; s.numbered && len(name) == 2 && name[0] == '_' && '1' <= name[1] && name[1] <= '9' {
		for len(s.fn.Lead) < int(name[1]-'0') {
			s.fn.Lead = append(s.fn.Lead, p.parameter("_"+strconv.Itoa(len(s.fn.Lead)+1)))
		}
	}
	return p.lookup(name)
}

// callTail parses the arguments and the block that follow a method's name.
func (p *parser) callTail(call *Call) {
	switch {
	case p.peek() == '(':
		p.enclosedArguments(call, ")")
	case p.startsArgument():
		outer := p.noDo
		p.noDo = true
		p.arguments(call, "")
		p.noDo = outer
	default:
		call.Bare = true
	}
	if p.space() == '{' || !p.noDo && p.word() == "do" {
		if call.BlockArg != nil {
			p.fail("both block arg and actual block given")
		}
		call.Block = p.open(true)
		p.block(true)
	}
}

// enclosedArguments parses from an opening bracket to its closer.
func (p *parser) enclosedArguments(call *Call, closer string) {
	p.pos++
	outer := p.enclose()
	p.arguments(call, closer)
	p.expect(closer)
	p.context = outer
}

// arguments parses a list, up to closer if there is one. Trailing pairs become one Hash.
func (p *parser) arguments(call *Call, closer string) {
	var pairs *Hash
	for p.blank(); closer == "" || !p.sees(closer); p.blank() {
		at := p.at()
		switch {
		case p.sees("...)") && p.lookup("...") != nil:
			p.pos += 3
			call.Args = append(call.Args, &Splat{at, p.lookup("*")}, &Hash{At: at, Pairs: []Pair{{Value: p.lookup("**")}}})
			call.BlockArg = p.lookup("&")
		case p.peek() == '&':
			call.BlockArg = p.forwarded("&")
		case p.peek() == '*' && p.ahead(1) != '*':
			call.Args = append(call.Args, &Splat{at, p.forwarded("*")})
		default:
			pair, isPair := p.pair(closer == ")")
			switch {
			case !isPair:
				call.Args = append(call.Args, pair.Value)
			case pairs == nil:
				pairs = &Hash{At: at, Pairs: []Pair{pair}}
				call.Args = append(call.Args, pairs)
			default:
				pairs.Pairs = append(pairs.Pairs, pair)
			}
		}
		if closer != "" {
			p.blank()
		}
		if !p.accept(",") {
			return
		}
	}
}

// forwarded parses *, ** or & with its operand, or alone for the parameter that has no name.
func (p *parser) forwarded(sigil string) Node {
	p.pos += len(sigil)
	if local := p.lookup(sigil); local != nil && oneOf(p.blank(), ",)]}") {
		return local
	}
	return p.argument()
}

// pair parses an entry of a Hash, or else a plain value, which it returns as Value.
func (p *parser) pair(inParentheses bool) (pair Pair, isPair bool) {
	at := p.at()
	if p.sees("**") {
		return Pair{Value: p.forwarded("**")}, true
	}
	if name := p.label(); name != "" {
		p.pos += len(name) + 1
		if !oneOf(p.blank(), ",)]}") {
			return Pair{&Sym{at, name}, p.argument()}, true
		}
		if local := p.lookup(name); local != nil {
			return Pair{&Sym{at, name}, local}, true
		}
		return Pair{&Sym{at, name}, &Call{At: at, Name: name, Bare: true}}, true
	}
	quoted := oneOf(p.peek(), `"'`)
	n := p.argument()
	switch {
	case quoted && p.peek() == ':' && oneOf(p.text[p.pos-1], `"'`):
		p.pos++
		return Pair{symbolOf(n), p.argument()}, true
	case p.accept("=>"):
		return Pair{n, p.argument()}, true
	case inParentheses && p.keyword("in"):
		branch := Branch{Tests: []Node{p.pattern()}, Body: &Bool{at, true}}
		n = &Case{At: at, Subject: n, Patterns: true, Branches: []Branch{branch}, Else: &Bool{at, false}}
	}
	return Pair{Value: n}, false
}

func (p *parser) hash() Node {
	n := &Hash{At: p.at(), Braces: true}
	p.pos++
	outer := p.enclose()
	for p.blank() != '}' {
		pair, isPair := p.pair(false)
		if !isPair {
			p.unexpected("'=>'")
		}
		n.Pairs = append(n.Pairs, pair)
		p.blank()
		if !p.accept(",") {
			break
		}
	}
	p.expect("}")
	p.context = outer
	return n
}

// block parses { } or do end into the scope that has been opened for it, and closes that.
func (p *parser) block(bars bool) {
	outer := p.enclose()
	braces := p.accept("{")
	if !braces {
		p.expectKeyword("do")
	}
	if bars && p.blank() == '|' {
		p.pos++
		p.noPipe = true
		p.parameters("|")
		p.noPipe = false
	} else {
		p.scope.numbered = len(p.scope.names) == 0
	}
	if braces {
		p.close(p.statements())
		p.expect("}")
	} else {
		p.close(p.body())
	}
	p.context = outer
}

func (p *parser) lambda() Node {
	p.pos += 2
	n := &Lambda{p.at(), p.open(true)}
	outer := p.enclose()
	if p.accept("(") {
		p.parameters(")")
	} else if p.peek() != '{' && p.word() != "do" {
		p.noDo = true
		p.parameters("")
	}
	p.context = outer
	p.block(false)
	return n
}

func (p *parser) parameter(name string) Param {
	return Param{Name: name, Slot: p.declare(name).Slot}
}

// parameterName takes a name. If there is none it returns fallback, unless that is empty.
func (p *parser) parameterName(fallback string) string {
	if c := p.space(); !isNameStart(c) || isUpper(c) {
		if fallback == "" {
			p.unexpected("a parameter")
		}
		return fallback
	}
	name := p.name()
	p.pos += len(name)
	return name
}

// parameters parses the list of the innermost scope, with its closer if there is one.
func (p *parser) parameters(closer string) {
	list := &p.scope.fn.Params
	for p.blank(); closer == "" || !p.sees(closer) && p.peek() != ';'; p.blank() {
		p.oneParameter(list, closer)
		if closer != "" {
			p.blank()
		}
		list.Comma = p.accept(",")
		if !list.Comma {
			break
		}
	}
	if closer == "" {
		return
	}
	for more := p.accept(";"); more; more = p.accept(",") {
		p.declare(p.parameterName(""))
	}
	p.expect(closer)
}

func (p *parser) oneParameter(list *Params, closer string) {
	switch label := p.label(); {
	case p.accept("..."):
		p.declare("...")
		list.Rest, list.KeywordRest, list.Block = new(p.parameter("*")), new(p.parameter("**")), new(p.parameter("&"))
	case p.accept("**"):
		if !p.keyword("nil") {
			list.KeywordRest = new(p.parameter(p.parameterName("**")))
		}
	case p.accept("*"):
		list.Rest = new(p.parameter(p.parameterName("*")))
	case p.accept("&"):
		list.Block = new(p.parameter(p.parameterName("&")))
	case label != "":
		p.pos += len(label) + 1
		param := p.parameter(label)
		if closer != "" {
			p.blank()
		}
		if p.startsValue() && (p.peek() != '{' || !p.noDo) {
			param.Default = p.argument()
		}
		list.Keywords = append(list.Keywords, param)
	default:
		var param Param
		if p.peek() == '(' {
			param = p.parameter("")
			param.Parts = p.parts()
		} else {
			param = p.parameter(p.parameterName(""))
		}
		switch {
		case p.accept("="):
			param.Default = p.argument()
			list.Optional = append(list.Optional, param)
		case list.Optional != nil || list.Rest != nil:
			list.Post = append(list.Post, param)
		default:
			list.Lead = append(list.Lead, param)
		}
	}
}

// parts parses a parameter in parentheses, which takes its value apart.
func (p *parser) parts() *Targets {
	defer p.unwind(p.nesting)
	p.deeper()
	n := &Targets{At: p.at()}
	for more := p.accept("("); more; more = p.accept(",") {
		switch {
		case p.blank() == '(':
			n.Items = append(n.Items, p.parts())
		case p.accept("*"):
			n.Items = append(n.Items, &Splat{p.at(), p.declare(p.parameterName("*"))})
		default:
			n.Items = append(n.Items, p.declare(p.parameterName("")))
		}
	}
	p.expect(")")
	return n
}
