package pcore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/ruby/rbfmt"
)

// URI is a reference as RFC 3986 has it. Its parts keep their escapes, which net/url would not do.
type URI struct {
	// parts holds, in the order of uriParts, a String for each that is there and nil for the rest.
	parts [len(uriParts)]Value
}

var uriParts = [...]string{"scheme", "userinfo", "host", "port", "path", "query", "fragment", "opaque"}

const (
	uriScheme = iota
	uriUserinfo
	uriHost
	uriPort
	uriPath
	uriQuery
	uriFragment
	uriOpaque
)

// ParseURI reads an absolute or a relative URI.
func ParseURI(text string) (*URI, error) {
	u, rest := &URI{}, text
	cutEnd := func(separator string, part int) {
		if before, after, ok := strings.Cut(rest, separator); ok {
			rest, u.parts[part] = before, String(after)
		}
	}
	cutEnd("#", uriFragment)
	cutEnd("?", uriQuery)
	valid := isURIText(rest, "[]") && isURIText(u.text(uriFragment), "?")
	if scheme, after, ok := strings.Cut(rest, ":"); ok && !strings.Contains(scheme, "/") {
		valid = valid && scheme != "" && isLetter(scheme[0]) && !strings.ContainsAny(scheme, "_~%!$&'()*,;=@[]")
		rest, u.parts[uriScheme] = after, String(strings.ToLower(scheme))
	}
	if authority, ok := strings.CutPrefix(rest, "//"); ok {
		slash := strings.IndexByte(authority+"/", '/')
		rest, valid = authority[slash:], valid && u.setAuthority(authority[:slash])
	}
	if u.parts[uriScheme] != nil && rest != "" && rest[0] != '/' {
		if u.parts[uriQuery] != nil {
			rest += "?" + u.text(uriQuery)
		}
		u.parts[uriOpaque], u.parts[uriQuery] = String(rest), nil
	} else {
		u.parts[uriPath] = String(rest)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f }) {
		return nil, fmt.Errorf("URI must be ascii only %s", rbfmt.Inspect(text))
	}
	if !valid || strings.ContainsAny(rest, "[]") {
		return nil, fmt.Errorf("bad URI(is not URI?): %s", rbfmt.Inspect(text))
	}
	if query := u.text(uriQuery); query != "" {
		u.parts[uriQuery] = String(strings.NewReplacer(" ", "%20", `"`, "%22", "<", "%3C", ">", "%3E").Replace(query))
	}
	return u, nil
}

func isURIText(text, extra string) bool {
	for i := range len(text) {
		if c := text[i]; c == '%' {
			if _, err := strconv.ParseUint((text + "  ")[i+1:i+3], 16, 8); err != nil {
				return false
			}
		} else if !isWordByte(c) && strings.IndexByte("-.~!$&'()*+,;=:@/"+extra, c) < 0 {
			return false
		}
	}
	return true
}

func (u *URI) setAuthority(host string) bool {
	if userinfo, after, ok := strings.Cut(host, "@"); ok {
		u.parts[uriUserinfo], host = String(userinfo), after
	}
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		if port := host[colon+1:]; port != "" {
			n, err := strconv.ParseUint(port, 10, 63)
			if err != nil {
				return false
			}
			u.parts[uriPort] = Integer(n)
		}
		host = host[:colon]
	}
	u.parts[uriHost] = String(host)
	return !strings.ContainsAny(host, "@:[]") || strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]")
}

func (u *URI) text(part int) string {
	if u.parts[part] == nil {
		return ""
	}
	return ToString(u.parts[part])
}

func (u *URI) defaultPort() Value {
	if i := slices.Index([]string{"http", "ws", "https", "wss", "ftp", "ldap", "ldaps"}, u.text(uriScheme)); i >= 0 {
		return [...]Integer{80, 80, 443, 443, 21, 389, 636}[i]
	}
	return Undef
}

func (u *URI) part(name string) (Value, bool) {
	switch i := slices.Index(uriParts[:], name); {
	case i < 0:
		return nil, false
	case i == uriPath && u.text(uriScheme) == "ftp":
		return String(strings.TrimPrefix(u.text(i), "/")), true
	case u.parts[i] != nil:
		return u.parts[i], true
	case i == uriPort:
		return u.defaultPort(), true
	}
	return Undef, true
}

func (*URI) TypeName() string { return "URI" }

func (u *URI) String() string {
	var b strings.Builder
	write := func(before string, part int, after string) {
		if u.parts[part] != nil {
			b.WriteString(before + u.text(part) + after)
		}
	}
	write("", uriScheme, ":")
	write("", uriOpaque, "")
	if u.parts[uriHost] != nil || u.text(uriScheme) == "file" && u.parts[uriOpaque] == nil {
		b.WriteString("//")
	}
	write("", uriUserinfo, "@")
	write("", uriHost, "")
	if u.parts[uriPort] != u.defaultPort() {
		write(":", uriPort, "")
	}
	write("", uriPath, "")
	write("?", uriQuery, "")
	write("#", uriFragment, "")
	return b.String()
}

// Merge is the + operator: it resolves a URI, or a String that spells one, against u.
func (u *URI) Merge(reference Value) (*URI, error) {
	if !is[String](reference) && !is[*URI](reference) {
		return nil, errors.New("An URI can only be merged with an URI or String")
	}
	r, err := ParseURI(ToString(reference))
	switch {
	case err != nil || r.parts[uriScheme] != nil:
		return r, err
	case u.parts[uriScheme] == nil:
		return nil, errors.New("both URI are relative")
	}
	path := r.text(uriPath)
	r.parts[uriScheme] = u.parts[uriScheme]
	if r.parts[uriHost] != nil {
		return r, nil
	}
	copy(r.parts[:uriPath], u.parts[:uriPath])
	if base := u.text(uriPath); path == "" {
		r.parts[uriPath] = String(base)
		if r.parts[uriQuery] == nil {
			r.parts[uriQuery], r.parts[uriFragment] = u.parts[uriQuery], cmp.Or(r.parts[uriFragment], u.parts[uriFragment])
		}
		return r, nil
	} else if path[0] != '/' {
		path = cmp.Or(base[:strings.LastIndexByte(base, '/')+1], "/") + path
	}
	r.parts[uriPath] = String(withoutDotSegments(path))
	return r, nil
}

func withoutDotSegments(path string) string {
	var kept []string
	segments := strings.Split(path[1:], "/")
	for i, segment := range segments {
		if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
		} else if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/")
}

func (u *URI) inferType() *basic {
	parts := &Hash{}
	for i, name := range uriParts {
		if text := u.text(i); text != "" && (i != uriPort || u.parts[i] != u.defaultPort()) {
			if i == uriHost {
				text = strings.ToLower(text)
			}
			parts.Set(String(name), String(text))
		}
	}
	if parts.Len() == 0 {
		return bare(kURI)
	}
	return exactly(kURI, parts)
}

func (b brackets) uri() (Value, error) {
	if err := b.arity(1, 1); err != nil {
		return nil, err
	}
	parts, ok := b.args[0].(*Hash)
	if !ok {
		text, ok := b.args[0].(String)
		if !ok {
			return nil, badBrackets("URI-Type[] arguments must be types. Got %s, where a String or a Hash is needed", b.args[0].TypeName())
		}
		absolute, _ := CoreType("Pcore::URI")
		if err := Assert("URI-Type parameter", Unalias(absolute), text); err != nil {
			return nil, err
		}
		u, err := ParseURI(string(text))
		if err != nil {
			return nil, err
		}
		return u.inferType(), nil
	}
	for name := range parts.All() {
		if !slices.Contains(uriParts[:], ToString(name)) {
			return nil, fmt.Errorf("URI-Type[] arguments must be types. Got Hash with the key %s", Inspect(name))
		}
	}
	if parts.Len() == 0 {
		return bare(kURI), nil
	}
	return exactly(kURI, parts), nil
}

func uriFromParts(parts *Hash) (Value, error) {
	u := &URI{}
	for i, name := range uriParts {
		u.parts[i] = fieldOr(parts, name, nil)
	}
	if path := u.text(uriPath); u.parts[uriScheme] != nil && path != "" && path[0] != '/' {
		return nil, fmt.Errorf("bad component(expected absolute path component): %s", path)
	}
	return ParseURI(u.String())
}
