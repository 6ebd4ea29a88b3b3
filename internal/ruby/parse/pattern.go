package parse

// topPattern parses a pattern where an array or a hash needs no brackets.
func (p *parser) topPattern() Node {
	p.blank()
	if p.startsKey() {
		return p.hashPattern(nil, "")
	}
	n := &ArrayPattern{At: p.at(), Items: []Node{p.patternItem()}}
	if _, splat := n.Items[0].(*Splat); !splat && p.space() != ',' {
		return n.Items[0]
	}
	for p.accept(",") {
		if !p.startsValue() && p.peek() != '^' {
			n.Items = append(n.Items, &Splat{At: n.At})
			break
		}
		n.Items = append(n.Items, p.patternItem())
	}
	return n
}

func (p *parser) startsKey() bool { return p.label() != "" || p.sees("**") }

func (p *parser) patternItem() Node {
	if !p.accept("*") {
		return p.pattern()
	}
	n := &Splat{At: p.at()}
	if isNameStart(p.peek()) {
		n.Value = p.variable(p.parameterName(""))
	}
	return n
}

func (p *parser) pattern() Node {
	defer p.unwind(p.nesting)
	p.deeper()
	n := p.simplePattern()
	for p.accept("|") {
		p.deeper()
		n = &Logic{p.at(), n, p.simplePattern(), true}
	}
	for p.accept("=>") {
		p.deeper()
		n = &Binding{p.at(), n, p.variable(p.parameterName(""))}
	}
	return n
}

func (p *parser) simplePattern() Node {
	c, word := p.blank(), p.word()
	at := p.at()
	switch {
	case p.accept("["):
		return p.arrayPattern(nil, "]")
	case p.accept("{"):
		return p.hashPattern(nil, "}")
	case p.accept("("):
		n := p.pattern()
		p.expect(")")
		return n
	case p.accept("^"):
		return &Pin{at, p.primary()}
	case isUpper(c) || p.sees("::"):
		return p.constantPattern()
	case word != "" && word != "nil" && word != "true" && word != "false" && word != "self":
		return p.variable(p.parameterName(""))
	}
	var begin Node
	if c != '.' {
		begin = p.primary()
	}
	if !p.accept("..") {
		if begin == nil {
			p.unexpected("a pattern")
		}
		return begin
	}
	r := &Range{At: at, Begin: begin, Exclusive: p.accept(".")}
	if p.startsValue() {
		r.End = p.primary()
	}
	return r
}

func (p *parser) constantPattern() Node {
	var class Node
	top := p.accept("::")
	for more := true; more; more = p.accept("::") {
		if !isUpper(p.peek()) {
			p.unexpected("a constant")
		}
		p.deeper()
		class = &Const{At: p.at(), Scope: class, Name: p.name(), Top: top && class == nil}
		p.pos += len(p.name())
	}
	closer := ")"
	if p.peek() == '[' {
		closer = "]"
	} else if p.peek() != '(' {
		return class
	}
	p.pos++
	p.blank()
	if p.startsKey() {
		return p.hashPattern(class, closer)
	}
	return p.arrayPattern(class, closer)
}

func (p *parser) arrayPattern(class Node, closer string) Node {
	n := &ArrayPattern{At: p.at(), Class: class}
	for p.blank() != closer[0] {
		n.Items = append(n.Items, p.patternItem())
		p.blank()
		if !p.accept(",") {
			break
		}
		if p.blank() == closer[0] {
			n.Items = append(n.Items, &Splat{At: n.At})
		}
	}
	p.expect(closer)
	return n
}

func (p *parser) hashPattern(class Node, closer string) Node {
	n := &HashPattern{At: p.at(), Class: class}
	for p.blank(); closer == "" || !p.sees(closer); p.blank() {
		if !p.accept("**") {
			key := p.patternKey()
			n.Keys = append(n.Keys, key)
			if p.startsValue() || p.peek() == '^' {
				n.Values = append(n.Values, p.pattern())
			} else {
				n.Values = append(n.Values, p.variable(key))
			}
		} else if n.Exact = p.keyword("nil"); !n.Exact {
			n.Rest = p.variable(p.parameterName(""))
		}
		if !p.accept(",") {
			break
		}
	}
	if closer != "" {
		p.expect(closer)
	}
	n.Exact = n.Exact || n.Keys == nil && n.Rest == nil
	return n
}

func (p *parser) patternKey() string {
	key := p.label()
	p.pos += len(key)
	if key == "" {
		if !oneOf(p.peek(), `"'`) {
			p.unexpected("a key")
		}
		s, ok := p.plainString().(*Str)
		if !ok {
			p.fail("symbol literal with interpolation is not allowed")
		}
		key = s.Text
	}
	p.expect(":")
	return key
}
