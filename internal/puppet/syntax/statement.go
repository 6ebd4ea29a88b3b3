package syntax

import "cmp"

// statements parses up to and including end. The first may have been parsed already.
func (p *parser) statements(first Node, end Token) []Node {
	var body []Node
	// A list that no call takes is reported at the end of its block, after any mistake of syntax there.
	var strayList *refusal
	for first != nil || p.tok.kind != end {
		if first == nil {
			if len(body) > 0 {
				p.accept(semicolon)
			}
			first = p.assignment()
		}
		statement := first
		first = nil
		var callee *Name
		if len(body) > 0 {
			callee, _ = body[len(body)-1].(*Name)
		}
		if callee != nil && takesBareArguments(callee.Value) {
			args := []Node{statement}
			for p.accept(comma) {
				args = append(args, p.assignment())
			}
			body[len(body)-1] = &Call{Pos: callee.Pos, Func: callee, Args: args}
			continue
		}
		if p.tok.kind == comma {
			strayList = cmp.Or(strayList, listRefusal(p.tok.Pos, callee))
			for p.accept(comma) {
				p.assignment()
			}
		}
		body = append(body, statement)
	}
	if strayList != nil {
		panic(strayList)
	}
	p.advance()
	return body
}

// listRefusal is for values with commas between them. The callee is the bare word before them, or nil.
func listRefusal(at Pos, callee *Name) *refusal {
	if callee == nil {
		return &refusal{at: at, message: "illegal comma separated argument list"}
	}
	return &refusal{at: at, message: "attempt to pass argument list to the function '" + callee.Value + "' which cannot be called without parentheses"}
}

func takesBareArguments(function string) bool {
	switch function {
	case "include", "require", "contain", "realize", "tag", "debug", "info", "notice", "warning", "err",
		"fail", "import", "break", "next", "return":
		return true
	}
	return false
}

func (p *parser) block() []Node {
	p.expect(lbrace)
	return p.statements(nil, rbrace)
}

func (p *parser) assignment() Node {
	depth := p.depth
	x := p.resource()
	for Before <= p.tok.kind && p.tok.kind <= Subscribe {
		p.descend()
		op := p.advance()
		x = &Relationship{op.Pos, op.kind, x, p.resource()}
	}
	if Assign <= p.tok.kind && p.tok.kind <= minusAssign {
		p.descend()
		op := p.advance()
		x = &Assignment{op.Pos, op.kind, x, p.assignment()}
	}
	p.depth = depth
	return x
}

func (p *parser) resource() Node {
	defer func(depth int) { p.depth = depth }(p.depth)
	var x Node
	switch {
	case p.tok.kind == at || p.tok.kind == atAt:
		p.descend()
		return p.virtual()
	case p.tok.kind == kwClass && p.peek() == lbrace:
		p.descend()
		class := p.advance()
		p.advance()
		x = &Resource{Pos: class.Pos, Type: &Name{class.Pos, class.text}, Bodies: p.resourceBodies()}
	default:
		x = p.expression()
	}
	for p.tok.kind == lbrace {
		p.descend()
		brace := p.advance()
		if p.tok.kind == rbrace || p.tok.kind == comma || p.atAttribute() {
			x = p.untitled(x, brace.Pos)
		} else {
			x = &Resource{Pos: x.At(), Type: x, Bodies: p.resourceBodies()}
		}
	}
	return x
}

func (p *parser) virtual() Node {
	sign := p.advance()
	x := p.resource()
	switch x := x.(type) {
	case *Resource:
		x.Pos, x.Form = sign.Pos, Virtual
		if sign.kind == atAt {
			x.Form = Exported
		}
	case *Defaults, *Override:
		p.invalid(sign.Pos, "Resource Defaults are not virtualizable")
	default:
		if sign.kind == atAt {
			p.fail(sign.Pos, "Exported (@@) can only be applied to a Resource Expression")
		}
		p.fail(sign.Pos, "Virtual (@) can only be applied to a Resource Expression")
	}
	return x
}

func (p *parser) resourceBodies() []ResourceBody {
	var bodies []ResourceBody
	for {
		title := p.expression()
		p.expect(colon)
		bodies = append(bodies, ResourceBody{title, p.attributes()})
		if !p.accept(semicolon) || p.tok.kind == rbrace {
			p.closeAttributes()
			return bodies
		}
	}
}

// untitled parses a body of attributes alone, which the expression before it gives a meaning.
func (p *parser) untitled(x Node, brace Pos) Node {
	attributes := p.attributes()
	p.closeAttributes()
	switch x := x.(type) {
	case *TypeName:
		return &Defaults{x.Pos, x, attributes}
	case *Access:
		if base, ok := x.X.(*TypeName); ok && base.Name == "Resource" && len(x.Keys) == 1 {
			return &Defaults{x.Pos, x, attributes}
		}
		return &Override{x.Pos, x, attributes}
	case *Name:
		hash := &Hash{Pos: brace}
		for _, a := range attributes {
			if a.Append {
				p.fail(brace, "Syntax error resource body without title or hash with +>")
			}
			hash.Entries = append(hash.Entries, Entry{a.Pos, &String{a.Pos, a.Name}, a.Value})
		}
		if takesBareArguments(x.Value) {
			return &Call{Pos: x.Pos, Func: x, Args: []Node{hash}}
		}
		return &Block{x.Pos, []Node{x, hash}} // which validation refuses
	}
	p.fail(x.At(), "Expression is not valid as a resource, resource-default, or resource-override")
	return nil
}

func (p *parser) atAttributeName() bool {
	return p.tok.kind == name || p.tok.kind == Times || p.tok.kind.keyword()
}

func (p *parser) atAttribute() bool {
	return p.atAttributeName() && (p.peek() == fatArrow || p.peek() == plusArrow)
}

func (p *parser) attributes() []Attribute {
	var list []Attribute
	if p.accept(comma) && !p.atAttributeName() {
		return nil
	}
	for p.atAttributeName() {
		key := p.advance()
		adds := key.kind != Times && p.accept(plusArrow)
		if !adds {
			p.expect(fatArrow)
		}
		list = append(list, Attribute{key.Pos, key.text, adds, p.expression()})
		if !p.accept(comma) {
			break
		}
	}
	return list
}

func (p *parser) closeAttributes() {
	if p.tok.kind == name {
		p.unexpected("A comma may be missing after the attribute before this.")
	}
	p.expect(rbrace)
}

func (p *parser) conditional() Node {
	p.descend()
	start := p.advance()
	n := &If{Pos: start.Pos, Unless: start.kind == kwUnless, Test: p.expression(), Then: p.block()}
	switch {
	case p.tok.kind == kwElsif && !n.Unless:
		n.Else = []Node{p.conditional()}
	case p.accept(kwElse):
		if p.tok.kind == kwIf {
			p.unexpected("Write 'elsif'.")
		}
		n.Else = p.block()
	}
	return n
}

func (p *parser) caseStatement() Node {
	n := &Case{Pos: p.advance().Pos, Test: p.expression()}
	p.expect(lbrace)
	for len(n.Options) == 0 || !p.accept(rbrace) {
		values := []Node{p.expression()}
		for p.accept(comma) {
			values = append(values, p.expression())
		}
		p.expect(colon)
		n.Options = append(n.Options, CaseOption{values, p.block()})
	}
	return n
}
