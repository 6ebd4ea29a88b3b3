package syntax

import (
	"slices"
	"strings"
)

func (p *parser) definition() Node {
	var n Node
	switch start := p.advance(); start.kind {
	case kwClass:
		n = p.class(start.Pos)
	case kwDefine:
		n = &Define{Definition{start.Pos, p.namespace + p.definitionName(), Signature{Params: p.parameterList()}, p.block()}}
	case kwFunction:
		n = &Function{Definition{start.Pos, p.definitionName(), Signature{p.parameterList(), p.returnType()}, p.block()}}
	case kwNode:
		n = p.node(start.Pos)
	default:
		n = p.typeAlias(start.Pos)
	}
	p.file.Definitions = append(p.file.Definitions, n)
	return n
}

func (p *parser) class(at Pos) Node {
	n := &Class{Definition: Definition{Pos: at, Name: p.namespace + p.definitionName()}}
	outer := p.namespace
	p.namespace = n.Name + "::"
	n.Params = p.parameterList()
	if p.accept(kwInherits) {
		if p.tok.kind == kwDefault {
			n.Parent = p.advance().text
		} else {
			n.Parent = p.definitionName()
		}
	}
	n.Body = p.block()
	p.namespace = outer
	return n
}

func (p *parser) definitionName() string {
	switch p.tok.kind {
	case name, word, typeName:
	case kwClass:
		p.fail(p.tok.Pos, "'class' keyword not allowed at this location")
	case quoted:
		p.fail(p.tok.Pos, "A quoted string is not valid as a name here")
	default:
		p.unexpected("")
	}
	return p.advance().text
}

func (p *parser) parameterList() []*Param {
	if p.accept(lparen) || p.accept(lineParen) {
		return p.parameters(rparen)
	}
	return nil
}

func (p *parser) parameters(end Token) []*Param {
	var params []*Param
	p.separated(end, func() {
		param := &Param{}
		if p.tok.kind == typeName {
			param.Type = p.dataType()
		}
		param.Rest = p.accept(Times)
		t := p.expect(variable)
		param.Pos, param.Name = t.Pos, t.text
		if p.accept(Assign) {
			param.Default = p.expression()
		}
		params = append(params, param)
	})
	return params
}

func (p *parser) dataType() Node {
	t := p.expect(typeName)
	base := &TypeName{t.Pos, t.text}
	if p.accept(lbracket) {
		return p.access(base)
	}
	return base
}

func (p *parser) returnType() Node {
	if p.accept(ShiftRight) {
		return p.dataType()
	}
	return nil
}

func (p *parser) node(at Pos) Node {
	n := &NodeDef{Pos: at, Hosts: []Node{p.hostname()}}
	for p.accept(comma) && p.tok.kind != lbrace && p.tok.kind != kwInherits {
		n.Hosts = append(n.Hosts, p.hostname())
	}
	if p.accept(kwInherits) {
		p.invalid(p.hostname().At(), "Node inheritance is not supported in Puppet >= 4.0.0")
	}
	n.Body = p.block()
	return n
}

func (p *parser) hostname() Node {
	switch p.tok.kind {
	case quoted, word, quoteStart, heredoc, kwDefault, regexp:
		return p.primary()
	}
	at := p.tok.Pos
	var labels []string
	for more := true; more; more = p.accept(dot) {
		if p.tok.kind != name && p.tok.kind != number {
			p.unexpected("Put the node's name in quotes.")
		}
		labels = append(labels, p.advance().text)
	}
	return &String{at, strings.Join(labels, ".")}
}

func (p *parser) typeAlias(at Pos) Node {
	left := p.dataType()
	base, plain := left.(*TypeName)
	if !plain {
		return p.typeMapping(at, left.(*Access))
	}
	n := &TypeAlias{Pos: at, Name: base.Name}
	if p.tok.kind == lbrace || p.tok.kind == kwInherits {
		return p.typeDefinition(at)
	}
	p.expect(Assign)
	n.Value = p.typeBody()
	if parent, ok := n.Value.(*TypeName); ok && p.tok.kind == lbrace {
		body := p.primary().(*Hash)
		n.Parent, n.Value = parent, body
		p.checkOneParent(parent, body)
	}
	return n
}

func (p *parser) typeBody() Node {
	if p.tok.kind == lbrace || p.tok.kind == lbracket || p.tok.kind == listStart {
		return p.primary()
	}
	return p.dataType()
}

// checkOneParent notes a body that names a parent, when one stands before it already.
func (p *parser) checkOneParent(parent *TypeName, body *Hash) {
	namesParent := slices.ContainsFunc(body.Entries, func(e Entry) bool { return literalKey(e.Key) == "parent" })
	if namesParent && parent.Name != "Object" && parent.Name != "TypeSet" {
		p.file.Warnings = append(p.file.Warnings, Problem{body.Pos, "The key 'parent' is declared more than once", true})
	}
}

// typeDefinition parses a form that Puppet reserves, so that validation can refuse it in its turn.
func (p *parser) typeDefinition(at Pos) Node {
	if p.accept(kwInherits) {
		p.dataType()
	}
	p.block()
	return &TypeMapping{Pos: at}
}

func (p *parser) typeMapping(at Pos, runtime *Access) Node {
	p.expect(Assign)
	return &TypeMapping{at, runtime, p.typeBody()}
}
