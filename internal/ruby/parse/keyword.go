package parse

// keywordExpression parses what a keyword starts. It returns nil if word is no keyword.
func (p *parser) keywordExpression(word string) Node {
	at := p.at()
	p.pos += len(word)
	switch word {
	case "nil":
		return &Nil{at}
	case "self":
		return &Self{at}
	case "true", "false":
		return &Bool{at, word == "true"}
	case "__FILE__":
		return &Str{At: at, Text: p.src.Path}
	case "__LINE__":
		return &Int{At: at, Value: int64(at)}
	case "__ENCODING__", "redo":
		return &Unsupported{at, word}
	case "BEGIN", "END":
		p.open(true)
		p.block(false)
		return &Unsupported{at, word}
	case "defined?", "not":
		if p.space() != '(' {
			return &Call{At: at, Name: "!", Recv: p.argument()}
		} else if word == "not" {
			return &Call{At: at, Name: "!", Recv: p.parenthesised()}
		}
		return &Defined{at, p.parenthesised()}
	case "return":
		return p.jump(Return)
	case "break":
		return p.jump(Break)
	case "next":
		return p.jump(Next)
	case "retry":
		return &Jump{At: at, Kind: Retry}
	case "yield":
		n := &Yield{Call{At: at, Name: word}}
		p.callTail(&n.Call)
		return n
	case "super":
		n := &Super{Call{At: at, Name: word}}
		p.callTail(&n.Call)
		return n
	case "alias":
		return &Call{At: at, Name: AliasCall, Args: []Node{p.aliasName(), p.aliasName()}}
	case "undef":
		n := &Call{At: at, Name: UndefCall}
		for more := true; more; more = p.accept(",") {
			n.Args = append(n.Args, p.aliasName())
		}
		return n
	case "if", "unless", "while", "until", "for", "case", "begin", "def", "class", "module":
		outer := p.enclose()
		n := p.compound(word, at)
		p.context = outer
		return n
	}
	p.pos -= len(word)
	if continues(word) {
		p.unexpected("an expression")
	}
	return nil
}

// The keywords that parse as a Call of a private method of Kernel, which no program can spell.
const (
	// AliasCall is alias, with two symbols.
	AliasCall = "<alias>"
	// UndefCall is undef, with symbols.
	UndefCall = "<undef>"
)

func (p *parser) aliasName() Node {
	switch p.blank() {
	case ':':
		return p.symbol()
	case '$':
		return &Unsupported{p.at(), "an alias for " + p.sigilName()}
	}
	return &Sym{p.at(), p.methodName()}
}

func (p *parser) jump(kind JumpKind) Node {
	n := &Jump{At: p.at(), Kind: kind}
	if p.startsValue() {
		var call Call
		p.arguments(&call, "")
		n.Value = &Array{n.At, call.Args}
		if len(call.Args) == 1 {
			if _, splat := call.Args[0].(*Splat); !splat {
				n.Value = call.Args[0]
			}
		}
	}
	p.scope.jumps = append(p.scope.jumps, n)
	return n
}

// compound parses the rest of a form that runs to an end.
func (p *parser) compound(word string, at At) Node {
	switch word {
	case "if":
		return p.conditional(at)
	case "unless":
		return &If{At: at, Cond: p.condition(), Else: p.then(), Then: p.elseAndEnd()}
	case "case":
		return p.caseOf(at)
	case "begin":
		body := p.body()
		if _, ok := body.(*Begin); ok {
			return body
		}
		return &Begin{At: at, Body: body}
	case "def":
		return p.def(at)
	case "class", "module":
		return p.class(at, word == "module")
	}
	return p.loop(word, at)
}

func (p *parser) conditional(at At) Node {
	defer p.unwind(p.nesting)
	p.deeper()
	n := &If{At: at, Cond: p.condition(), Then: p.then()}
	if p.keyword("elsif") {
		n.Else = p.conditional(p.at())
	} else {
		n.Else = p.elseAndEnd()
	}
	return n
}

// then parses the body of a clause, with what separates it from its head.
func (p *parser) then() Node {
	if ended := p.terminators(); !p.keyword("then") && !ended {
		p.unexpected("'then' or the end of the line")
	}
	return p.statements()
}

func (p *parser) elseAndEnd() (n Node) {
	if p.keyword("else") {
		n = p.statements()
	}
	p.expectKeyword("end")
	return n
}

func (p *parser) loop(word string, at At) Node {
	n := &Loop{At: at, Until: word == "until"}
	p.noDo = true
	if word == "for" {
		n.Each = p.target()
		if _, splat := n.Each.(*Splat); splat || p.space() == ',' {
			n.Each = p.targets(n.Each)
		}
		p.expectKeyword("in")
		n.Cond = p.expression()
	}
	jumps := len(p.scope.jumps)
	if word != "for" {
		n.Cond = p.condition()
	}
	p.noDo = false
	if !p.keyword("do") && !p.terminators() {
		p.unexpected("'do' or the end of the line")
	}
	n.Body = p.statements()
	p.expectKeyword("end")
	return p.claim(n, jumps)
}

func (p *parser) caseOf(at At) Node {
	n := &Case{At: at}
	p.terminators()
	if p.word() != "when" {
		p.noIn = true
		n.Subject = p.expression()
		p.noIn = false
	}
	p.terminators()
	for p.keyword("when") {
		n.Branches = append(n.Branches, Branch{Tests: p.tests(), Body: p.then()})
	}
	n.Patterns = n.Branches == nil
	for n.Patterns && p.keyword("in") {
		b := Branch{Tests: []Node{p.topPattern()}}
		if p.keyword("if") {
			b.Guard = p.expression()
		} else if p.keyword("unless") {
			b.Guard = &Call{At: p.at(), Name: "!", Recv: p.expression()}
		}
		b.Body = p.then()
		n.Branches = append(n.Branches, b)
	}
	if n.Branches == nil {
		p.unexpected("'when'")
	}
	n.Else = p.elseAndEnd()
	return n
}

func (p *parser) tests() (tests []Node) {
	for more := true; more; more = p.accept(",") {
		tests = append(tests, p.splatOrArgument())
	}
	return tests
}

// body parses statements with their handlers, and the end.
func (p *parser) body() Node {
	n := &Begin{At: p.at(), Body: p.statements()}
	for p.keyword("rescue") {
		var b Branch
		if p.startsValue() {
			b.Tests = p.tests()
		}
		if p.accept("=>") {
			b.Target = p.target()
		}
		b.Body = p.then()
		markRetries(b.Body)
		n.Rescues = append(n.Rescues, b)
	}
	if n.Rescues != nil && p.keyword("else") {
		n.Else = p.statements()
	}
	if p.keyword("ensure") {
		n.Ensure = p.statements()
	}
	p.expectKeyword("end")
	if n.Rescues == nil && n.Ensure == nil {
		return n.Body
	}
	return n
}

func (p *parser) def(at At) Node {
	n := &Def{At: at}
	p.blank()
	if name := p.name(); name != "" && (p.ahead(len(name)) == '.' || p.sees(name+"::")) {
		switch local := p.lookup(name); {
		case name == "self":
			n.Singleton = &Self{at}
		case isUpper(name[0]):
			n.Singleton = &Const{At: at, Name: name}
		case local != nil:
			n.Singleton = local
		default:
			n.Singleton = &Call{At: at, Name: name, Bare: true}
		}
		p.pos += len(name)
		if !p.accept("::") {
			p.pos++
		}
	} else if p.peek() == '(' {
		n.Singleton = p.parenthesised()
		p.expect(".")
	} else if p.peek() == '@' {
		n.Singleton = p.sigilVariable()
		p.expect(".")
	}
	n.Name = p.methodName()
	n.Func = p.open(false)
	if p.accept("(") {
		p.parameters(")")
	} else if !oneOf(p.peek(), "\n;=") {
		p.parameters("")
	}
	if !p.accept("=") {
		p.close(p.body())
		return n
	}
	body := p.argument()
	if p.keyword("rescue") {
		body = rescued(body, p.argument())
	}
	p.close(body)
	return n
}

func (p *parser) class(at At, isModule bool) Node {
	n := &Class{At: at, IsModule: isModule}
	if !isModule && p.accept("<<") {
		n.Super = p.expression()
	} else {
		path, ok := p.postfix().(*Const)
		if !ok {
			p.fail("class/module name must be CONSTANT")
		}
		n.Path = path
		if !isModule && p.accept("<") {
			n.Super = p.expression()
		}
	}
	n.Body = p.open(false)
	p.close(p.body())
	return n
}
