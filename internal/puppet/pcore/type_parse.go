package pcore

import (
	"fmt"
	"strings"
)

// ParseType reads a type expression whose parameters are literals, such as "Array[Integer[1], 0, 3]".
// A name that neither Puppet nor the resolver knows gives an Unresolved type. The resolver may be nil.
func ParseType(text string, resolver Resolver) (Type, error) {
	p := typeParser{text: text, rest: text, resolver: resolver}
	t, err := p.typ()
	p.space()
	if err == nil && p.rest != "" {
		return nil, p.invalid()
	}
	return t, err
}

// mustParseType is for types that are written in Go source.
func mustParseType(text string) Type {
	t, err := ParseType(text, nil)
	if err != nil {
		panic(err)
	}
	return t
}

// mustParseValue is for the literals that are written in Go source.
func mustParseValue(text string, resolver Resolver) Value {
	p := typeParser{text: text, rest: text, resolver: resolver}
	v, err := p.value()
	if err != nil {
		panic(err)
	}
	return v
}

type typeParser struct {
	text, rest string
	resolver   Resolver
	depth      int
}

func (p *typeParser) invalid() error {
	const longest = 200
	text := p.text
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return fmt.Errorf("The expression <%s> is not a valid type specification.", text)
}

func (p *typeParser) space() {
	for p.rest = strings.TrimSpace(p.rest); strings.HasPrefix(p.rest, "#"); p.rest = strings.TrimSpace(p.rest) {
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *typeParser) take(token string) (ok bool) {
	p.space()
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

// word takes a name, a bare word or a number.
func (p *typeParser) word() string {
	p.space()
	n := 0
	for n < len(p.rest) && (isWordByte(p.rest[n]) || strings.IndexByte(":-.", p.rest[n]) >= 0) {
		n++
	}
	word := p.rest[:n]
	p.rest = p.rest[n:]
	return word
}

func (p *typeParser) typ() (Type, error) {
	v, err := p.value()
	if err != nil {
		return nil, err
	}
	if t, ok := v.(Type); ok {
		return t, nil
	}
	return nil, p.invalid()
}

func (p *typeParser) value() (Value, error) {
	p.depth++
	if p.depth > MaxDepth {
		return nil, fmt.Errorf("a type expression may nest at most %d levels deep", MaxDepth)
	}
	defer func() { p.depth-- }()
	switch {
	case p.take("["):
		return p.list("]", false)
	case p.take("{"):
		flat, err := p.list("}", true)
		return HashOf(flat...), err
	case p.take("'"):
		return p.quoted('\'')
	case p.take(`"`):
		return p.quoted('"')
	case p.take("/"):
		source, err := p.quoted('/')
		if err != nil {
			return nil, err
		}
		return NewRegexp(string(source))
	}
	switch word := strings.TrimPrefix(p.word(), "::"); {
	case word == "":
		return nil, p.invalid()
	case word == "undef":
		return Undef, nil
	case word == "default":
		return Default, nil
	case word == "true" || word == "false":
		return Boolean(word == "true"), nil
	case 'A' <= word[0] && word[0] <= 'Z' && isName(word, false):
		return p.named(word)
	case 'a' <= word[0] && word[0] <= 'z' || word[0] == '_':
		return String(word), nil
	default:
		if n, ok := ParseNumber(word); ok {
			return n, nil
		}
	}
	return nil, p.invalid()
}

func (p *typeParser) list(closer string, pairs bool) (Array, error) {
	values := Array{}
	for !p.take(closer) {
		v, err := p.value()
		if err == nil && pairs {
			values = append(values, v)
			if !p.take("=>") {
				return nil, p.invalid()
			}
			v, err = p.value()
		}
		if err != nil {
			return nil, err
		}
		values = append(values, v)
		if !p.take(",") && !strings.HasPrefix(p.rest, closer) {
			return nil, p.invalid()
		}
	}
	return values, nil
}

func (p *typeParser) quoted(quote byte) (String, error) {
	escapes, meanings := string(quote), string(quote)
	switch quote {
	case '\'':
		escapes, meanings = `'\`, `'\`
	case '"':
		escapes, meanings = `"'\$nrts`, "\"'\\$\n\r\t "
	}
	var b []byte
	for i := 0; i < len(p.rest); i++ {
		c := p.rest[i]
		if c == quote {
			p.rest = p.rest[i+1:]
			return String(b), nil
		}
		if c == '\\' && i+1 < len(p.rest) {
			i++
			if at := strings.IndexByte(escapes, p.rest[i]); at >= 0 {
				c = meanings[at]
			} else {
				b, c = append(b, c), p.rest[i]
			}
		}
		b = append(b, c)
	}
	return "", p.invalid()
}

func (p *typeParser) named(name string) (Value, error) {
	t, err := resolve(name, p.resolver)
	if err != nil {
		return nil, err
	}
	start := p.rest
	if !strings.HasPrefix(start, "[") {
		return t, nil
	}
	p.take("[")
	args, err := p.list("]", false)
	if err != nil {
		return nil, err
	}
	if kindOf(t) == kReference {
		return Unresolved(name + strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(start), p.rest))), nil
	}
	return Parameterize(t, args)
}

func resolve(name string, resolver Resolver) (Type, error) {
	if t, ok := CoreType(name); ok {
		return t, nil
	}
	if resolver != nil {
		if t, err := resolver.ResolveType(name); t != nil || err != nil {
			return t, err
		}
	}
	return Unresolved(name), nil
}
