package parse

import "strings"

// statements parses up to whatever closes them, which it leaves.
func (p *parser) statements() Node {
	var items []Node
	at := p.at()
	for p.terminators(); !p.atClose(); {
		items = append(items, p.statement())
		if !p.terminators() && !p.atClose() {
			p.unexpected("the end of the statement")
		}
	}
	switch len(items) {
	case 0:
		return &Nil{at}
	case 1:
		return items[0]
	}
	return &Seq{at, items}
}

func (p *parser) atClose() bool {
	return p.pos >= len(p.text) || oneOf(p.peek(), ")}") || closes(p.word())
}

func (p *parser) statement() Node {
	defer p.unwind(p.nesting)
	p.deeper()
	jumps := len(p.scope.jumps)
	n := p.multipleAssignment()
	for {
		p.space()
		at, word := p.at(), p.word()
		switch word {
		case "if", "unless", "while", "until", "rescue":
			p.pos += len(word)
			p.deeper()
		default:
			return n
		}
		switch word {
		case "if":
			n = &If{At: at, Cond: p.condition(), Then: n}
		case "unless":
			n = &If{At: at, Cond: p.condition(), Else: n}
		case "rescue":
			n = rescued(n, p.expression())
		default:
			_, bodyFirst := n.(*Begin)
			n = p.claim(&Loop{At: at, Cond: p.condition(), Body: n, Until: word == "until", BodyFirst: bodyFirst}, jumps)
		}
	}
}

func rescued(body, fallback Node) Node {
	markRetries(fallback)
	at := At(body.Line())
	return &Seq{at, []Node{&Begin{At: at, Body: body, Rescues: []Branch{{Body: fallback}}}}}
}

func markRetries(handler Node) {
	markDirect(handler, func(j *Jump) bool { return j.Kind == Retry }, false)
}

// condition parses an expression in which a range or a bare regexp has a meaning of its own.
func (p *parser) condition() Node {
	switch n := p.expression().(type) {
	case *Range:
		return &Unsupported{n.At, "a flip-flop"}
	case *Regexp:
		return &Unsupported{n.At, "a regexp literal as a condition"}
	default:
		return n
	}
}

// multipleAssignment parses an expression, or one of the forms with commas that only a statement has.
func (p *parser) multipleAssignment() Node {
	at := p.at()
	var first Node
	if p.peek() == '*' {
		first = p.target()
	} else {
		first = p.expression()
		if assign, ok := first.(*Assign); ok && assign.Op == "" {
			assign.Value = p.values(assign.Value)
			return assign
		}
		if p.space() != ',' || !assignable(first) {
			return first
		}
		first = p.asTarget(first)
	}
	targets := p.targets(first)
	if p.space() == ')' {
		return targets
	}
	p.expect("=")
	value := p.values(p.splatOrArgument())
	if p.keyword("rescue") {
		value = rescued(value, p.argument())
	}
	return &Assign{At: at, Target: targets, Value: value}
}

// values parses the rest of a list with no brackets, which stands for an Array.
func (p *parser) values(first Node) Node {
	if _, splat := first.(*Splat); !splat && p.space() != ',' {
		return first
	}
	list := &Array{At(first.Line()), []Node{first}}
	for p.accept(",") {
		list.Items = append(list.Items, p.splatOrArgument())
	}
	return list
}

func (p *parser) splatOrArgument() Node {
	if p.blank() == '*' {
		p.pos++
		return &Splat{p.at(), p.argument()}
	}
	return p.argument()
}

func (p *parser) targets(first Node) *Targets {
	targets := &Targets{At(first.Line()), []Node{first}}
	for p.accept(",") && !oneOf(p.blank(), "=)") && p.word() != "in" {
		targets.Items = append(targets.Items, p.target())
	}
	return targets
}

func (p *parser) target() Node {
	defer p.unwind(p.nesting)
	p.deeper()
	if p.accept("*") {
		if oneOf(p.space(), ",=)") || p.word() == "in" {
			return &Splat{At: p.at()}
		}
		return &Splat{p.at(), p.target()}
	}
	n := p.postfix()
	if !assignable(n) {
		p.fail("this cannot be assigned to")
	}
	return p.asTarget(n)
}

func assignable(n Node) bool {
	switch n := n.(type) {
	case *Local, *Ivar, *Cvar, *Gvar, *Const, *Targets:
		return true
	case *Call:
		return n.Block == nil && (n.Name == "[]" || n.Bare && isNamePart(n.Name[len(n.Name)-1]))
	}
	return false
}

// asTarget makes a variable of a bare name.
func (p *parser) asTarget(n Node) Node {
	if call, ok := n.(*Call); ok && call.Recv == nil {
		return p.variable(call.Name)
	}
	return n
}

// expression parses and, or and not, which bind loosest.
func (p *parser) expression() Node {
	defer p.unwind(p.nesting)
	n := p.negation()
	for {
		or := p.keyword("or")
		if !or && !p.keyword("and") {
			return n
		}
		p.deeper()
		n = &Logic{p.at(), n, p.negation(), or}
	}
}

func (p *parser) negation() Node {
	p.blank()
	if !p.sees("not(") && p.keyword("not") {
		p.deeper()
		return &Call{At: p.at(), Name: "!", Recv: p.negation()}
	}
	n := p.argument()
	at := p.at()
	switch {
	case p.accept("=>"):
		return &Case{At: at, Subject: n, Patterns: true, Branches: []Branch{{Tests: []Node{p.topPattern()}, Body: &Nil{at}}}}
	case !p.noIn && p.keyword("in"):
		branch := Branch{Tests: []Node{p.topPattern()}, Body: &Bool{at, true}}
		return &Case{At: at, Subject: n, Patterns: true, Branches: []Branch{branch}, Else: &Bool{at, false}}
	}
	return n
}

// How tightly the operators bind.
const (
	bindsTernary = iota + 1
	bindsRange
	bindsOr
	bindsAnd
	bindsEquality
	bindsComparison
	bindsBitOr
	bindsBitAnd
	bindsShift
	bindsSum
	bindsProduct
	bindsNegative
	bindsPower
	bindsUnary
)

// argument parses an expression made of operators.
func (p *parser) argument() Node { return p.binary(bindsTernary) }

// operator returns the binary operator that is next, or a strength of zero.
func (p *parser) operator() (op string, strength int) {
	c, next := p.space(), p.ahead(1)
	length := 1
	switch c {
	case '?':
		strength = bindsTernary
	case '.':
		if next == '.' {
			length, strength = 2, bindsRange
			if p.ahead(2) == '.' {
				length = 3
			}
		}
	case '|':
		if next == '|' {
			length, strength = 2, bindsOr
		} else if !p.noPipe {
			strength = bindsBitOr
		}
	case '^':
		strength = bindsBitOr
	case '&':
		strength = bindsBitAnd
		if next == '&' {
			length, strength = 2, bindsAnd
		}
	case '=', '!':
		if next == '=' || next == '~' {
			length, strength = 2, bindsEquality
			if p.sees("===") {
				length = 3
			}
		}
	case '<', '>':
		switch strength = bindsComparison; {
		case p.sees("<=>"):
			length, strength = 3, bindsEquality
		case next == c:
			length, strength = 2, bindsShift
		case next == '=':
			length = 2
		}
	case '+', '-':
		strength = bindsSum
	case '*', '/', '%':
		strength = bindsProduct
		if c == '*' && next == '*' {
			length, strength = 2, bindsPower
		}
	}
	if strength == 0 {
		return "", 0
	}
	return p.text[p.pos : p.pos+length], strength
}

func (p *parser) binary(least int) Node {
	defer p.unwind(p.nesting)
	p.deeper()
	left := p.unary()
	for {
		op, strength := p.operator()
		if strength < least {
			return left
		}
		at := p.at()
		p.pos += len(op)
		p.deeper()
		switch strength {
		case bindsTernary:
			then := p.argument()
			p.expect(":")
			left = &If{at, left, then, p.argument()}
		case bindsRange:
			r := &Range{At: at, Begin: left, Exclusive: op == "..."}
			if p.startsValue() || p.peek() == '\n' && p.blank() != 0 && p.startsValue() {
				r.End = p.binary(strength + 1)
			}
			left = r
		case bindsOr, bindsAnd:
			left = &Logic{at, left, p.binary(strength + 1), strength == bindsOr}
		case bindsPower:
			left = &Call{At: at, Recv: left, Name: op, Args: []Node{p.binary(bindsNegative)}}
		default:
			left = p.captures(&Call{At: at, Recv: left, Name: op, Args: []Node{p.binary(strength + 1)}})
		}
	}
}

// captures declares the variables that a literal regexp assigns when it is on the left of =~.
func (p *parser) captures(call *Call) Node {
	re, ok := call.Recv.(*Regexp)
	if !ok || call.Name != "=~" {
		return call
	}
	source, ok := re.Source.(*Str)
	if !ok {
		return call
	}
	n := &Captures{At: call.At, Match: call}
	groups := strings.Split(source.Text, "(?<")
	for i, group := range groups[1:] {
		name := (&parser{text: group}).name()
		escaped := (len(groups[i])-len(strings.TrimRight(groups[i], `\`)))%2 == 1
		if name != "" && !escaped && !isUpper(name[0]) && strings.HasPrefix(group[len(name):], ">") {
			n.Locals = append(n.Locals, p.variable(name))
		}
	}
	if n.Locals == nil {
		return call
	}
	return n
}

func (p *parser) unary() Node {
	c, next := p.blank(), p.ahead(1)
	at := p.at()
	switch {
	case c == '!' || c == '~':
		p.pos++
		return &Call{At: at, Name: string(c), Recv: p.binary(bindsUnary)}
	case c == '+' && !isDigit(next):
		p.pos++
		return &Call{At: at, Name: "+@", Recv: p.binary(bindsUnary)}
	case c == '-' && next != '>' && !p.startsNegativeNumber():
		p.pos++
		return &Call{At: at, Name: "-@", Recv: p.binary(bindsPower)}
	case c == '.' && next == '.':
		p.pos += 2
		return &Range{At: at, Exclusive: p.accept("."), End: p.binary(bindsRange + 1)}
	case c == 'd' && !p.sees("defined?(") && p.keyword("defined?"):
		return &Defined{at, p.binary(bindsOr)}
	}
	return p.assignment(p.postfix())
}

// startsNegativeNumber reports whether the minus that is next belongs to a literal: not so in -2**2.
func (p *parser) startsNegativeNumber() bool {
	if !isDigit(p.ahead(1)) {
		return false
	}
	start := p.pos
	p.number()
	op, _ := p.operator()
	p.pos = start
	return op != "**"
}

// assignment parses what follows n if n is being assigned to.
func (p *parser) assignment(n Node) Node {
	if !assignable(n) {
		return n
	}
	op, strength := p.operator()
	switch {
	case strength == 0 && p.peek() == '=' && p.ahead(1) != '>':
	case strength >= bindsOr && strength != bindsEquality && strength != bindsComparison && p.ahead(len(op)) == '=':
	default:
		return n
	}
	assign := &Assign{At: p.at(), Target: p.asTarget(n), Op: op}
	p.pos += len(op) + 1
	assign.Value = p.splatOrArgument()
	if _, splat := assign.Value.(*Splat); splat {
		assign.Value = p.values(assign.Value)
	}
	if p.keyword("rescue") {
		assign.Value = rescued(assign.Value, p.argument())
	}
	return assign
}
