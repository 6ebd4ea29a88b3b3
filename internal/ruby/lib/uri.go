package lib

import (
	"maps"
	"net/url"
	"strings"
	"sync"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

var (
	uriModule    = module("URI")
	genericURI   = class("URI::Generic", ruby.ObjectClass, uriModule)
	httpURI      = class("URI::HTTP", genericURI)
	webSocketURI = class("URI::WS", genericURI)
	uriParser    = class("URI::RFC2396_Parser", ruby.ObjectClass)
	uriError     = class("URI::Error", ruby.StandardError)
	invalidURI   = class("URI::InvalidURIError", uriError)
	badURI       = class("URI::BadURIError", uriError)
)

func init() {
	uriModule.Define(defineURIModule, defineForms)
	genericURI.Define(defineURI)
	httpURI.Define(defineHTTP)
	webSocketURI.Define(defineRequestURI)
	uriParser.Define(defineURIParser)
	ruby.Kernel.Define(func(t *table) {
		t.Function("URI", 1, 1, func(c *call) value {
			if _, isURI := asURI(c.Args[0]); isURI {
				return c.Args[0]
			}
			return uriArg(c.Interp, c.Args[0]).object()
		})
	})
	ruby.Export(uriModule)
	ruby.Provide("uri")
}

type scheme struct {
	class *ruby.Class
	port  string
}

var schemes = sync.OnceValue(func() map[string]scheme {
	http, ldap, ws := httpURI, class("URI::LDAP", genericURI), webSocketURI
	return map[string]scheme{
		"http": {http, "80"}, "https": {class("URI::HTTPS", http), "443"}, "ldap": {ldap, "389"}, "ldaps": {class("URI::LDAPS", ldap), "636"},
		"ws": {ws, "80"}, "wss": {class("URI::WSS", ws), "443"}, "ftp": {class("URI::FTP", genericURI), "21"},
		"file": {class("URI::File", genericURI), ""}, "mailto": {class("URI::MailTo", genericURI), ""},
	}
})

// A uri holds the components that are present.
type uri map[string]string

func (u uri) has(name string) bool {
	_, ok := u[name]
	return ok
}

// part returns a component between its punctuation, or nothing if it is absent.
func (u uri) part(before, name, after string) string {
	if !u.has(name) {
		return ""
	}
	return before + u[name] + after
}

func (u uri) authority() string {
	if u["port"] == u.kind().port || u["port"] == "" {
		return u["host"]
	}
	return u["host"] + u.part(":", "port", "")
}

func (u uri) String() string {
	s := u.part("", "scheme", ":") + u["opaque"]
	if u.has("host") || !u.has("opaque") && hasWord("file postgres", u["scheme"]) {
		s += "//"
	}
	s += u.part("", "userinfo", "@") + u.authority()
	return s + u["path"] + u.part("?", "query", "") + u.part("#", "fragment", "")
}

func (u uri) object() value {
	return ruby.NewObject(u.kind().class, &uriState{parts: u})
}

// origin holds the scheme that a uri was made with, once it has another: its class and default port stay.
const origin = "origin"

func (u uri) kind() scheme {
	name, changed := u[origin]
	if !changed {
		name = u["scheme"]
	}
	if s, ok := schemes()[name]; ok {
		return s
	}
	return scheme{class: genericURI}
}

// parseURI follows the grammar of RFC 3986, with Ruby's lenience about the query.
func parseURI(in *interp, s string) uri {
	const (
		plain  = `%\h\h|[!$&-.0-9;=A-Z_a-z~]`
		source = `\A(?:(?<scheme>[A-Za-z][-+.0-9A-Za-z]*+):|(?![^/?#]*:))` +
			`(?://(?:(?<userinfo>(?:` + plain + `|:)*+)@)?(?<host>\[[\h:.]++\]|(?:` + plain + `)*+)(?::(?<port>\d*+))?(?![^/?#])|(?!//))` +
			`(?<path>(?:` + plain + `|[:@/])*+)(?:\?(?<query>[^#]*+))?(?:#(?<fragment>(?:` + plain + `|[:@/?])*+))?\z`
	)
	if !isASCII(s) {
		in.Raise(invalidURI, "URI must be ascii only %s", escapeWith(s, "", unicodeEscape))
	}
	m, err := rbregexp.MustCompile(source, 0).Find(s, 0)
	checkMatch(in, err)
	if strings.HasPrefix(s, "//") && (m == nil || hostIn(m) == "" && !strings.HasPrefix(s, "///")) { // Ruby takes some of these for a path
		in.Refuse("a URI that has no scheme and a faulty host")
	}
	if m == nil || !validHost(hostIn(m)) {
		in.Raise(invalidURI, "bad URI(is not URI?): %s", in.Inspect(str(s)))
	}
	u := uri{}
	for _, name := range m.Regexp.Names() {
		if part, ok := m.Group(m.Index(name)); ok && (part != "" || !hasWord("port userinfo", name)) {
			u.set(name, part)
		}
	}
	if u.has("scheme") && !u.has("host") && u["path"] != "" && u["path"][0] != '/' {
		u["opaque"], _, _ = strings.Cut(s[len(u["scheme"])+1:], "#")
		delete(u, "path")
		delete(u, "query")
	}
	if query, _ := m.Group(m.Index("query")); u.has("query") {
		checkEscapes(in, query)
	}
	u.applyScheme(in)
	return u
}

// applyScheme adds the rules that some schemes have of their own.
func (u uri) applyScheme(in *interp) {
	switch scheme := u["scheme"]; {
	case scheme == "file" && (u.has("userinfo") || u.has("port")):
		in.Refuse("a file URI with a login or a port")
	case scheme == "file" && !u.has("opaque") && (!u.has("host") || u["host"] == "localhost"):
		u["host"] = ""
	case hasWord("ftp ldap ldaps", scheme) && u.has("opaque"), hasWord("ldap ldaps", scheme) && u.has("fragment"):
		in.Raise(invalidURI, "bad %s URL", strings.ToUpper(scheme))
	case scheme == "ftp" && strings.HasPrefix(u["path"], "//"):
		u["path"] = "/%2F" + u["path"][2:]
	case scheme == "ftp" && u["path"] == "" && u.has("host"):
		u["path"] = "/"
	case scheme == "mailto":
		u.checkRecipients(in)
	}
}

func (u uri) checkRecipients(in *interp) {
	recipients, headers, _ := strings.Cut(u["opaque"], "?")
	fits, err := rbregexp.MustCompile(`\A(?:[^@,;]+@[^@,;]+(?:\z|[,;]))*\z`, 0).MatchString(recipients)
	checkMatch(in, err)
	switch {
	case !u.has("opaque") && u.has("query"), headers != "" && !strings.Contains(headers, "="):
		in.Refuse("the URI %s", u)
	case !u.has("opaque") || !fits:
		in.Raise(invalidComponent, "unrecognised opaque part for mailtoURL: %s", u["opaque"])
	}
}

// checkEscapes raises for a % in a query if neither of the next two characters is a hex digit.
func checkEscapes(in *interp, query string) {
	m, err := rbregexp.MustCompile(`%\H\H`, 0).Find(query, 0)
	checkMatch(in, err)
	if m != nil {
		escape, _ := m.Group(0)
		in.Raise(invalidURI, "invalid percent escape: %s", escape)
	}
}

func hostIn(m *rbregexp.Match) string {
	host, _ := m.Group(m.Index("host"))
	return host
}

func (u uri) set(name, part string) {
	switch name {
	case "scheme":
		part = strings.ToLower(part)
	case "port":
		part = integerText(leadingInteger(part, 10), 10)
	case "fragment":
		part = percentEncode(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(part), "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", false)
	case "query":
		part = percentEncode(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(part), "%!$&()*+,-./:;=?@[\\]^_`{|}~", false)
	}
	u[name] = part
}

func uriArg(in *interp, v value) uri {
	if u, ok := asURI(v); ok {
		return u
	}
	s, ok := asString(in, v)
	if !ok {
		in.Raise(ruby.ArgumentError, "bad argument (expected URI object or URI string)")
	}
	return parseURI(in, s.Text())
}

// resolvesOddly reports whether Ruby would depart from RFC 3986, as it does for dots in the base and for empty parts.
func (u uri) resolvesOddly(reference uri) bool {
	hasDots := func(path string) bool {
		return strings.Contains("/"+path+"/", "/./") || strings.Contains("/"+path+"/", "/../")
	}
	if reference.has("host") {
		return reference["host"] == ""
	}
	hasGap := strings.Contains(u["path"], "//") || strings.Contains(reference["path"], "//")
	return hasDots(u["path"]) && !strings.HasPrefix(reference["path"], "/") || hasGap && hasDots(reference["path"])
}

// resolve is base + reference.
func (u uri) resolve(in *interp, reference uri) uri {
	if reference.has("scheme") {
		return maps.Clone(reference)
	}
	if !u.has("scheme") {
		in.Raise(badURI, "both URI are relative")
	}
	if u.has("opaque") {
		in.Refuse("resolving a reference against an opaque URI")
	}
	if u.resolvesOddly(reference) {
		in.Refuse("resolving the reference %s against the path %s", reference["path"], u["path"])
	}
	merged := maps.Clone(reference)
	inherit := []string{"scheme", origin}
	if !reference.has("host") {
		inherit = append(inherit, "userinfo", "host", "port")
		merged["path"] = u["path"]
		if reference["path"] != "" {
			merged["path"] = (&url.URL{Path: u["path"]}).ResolveReference(&url.URL{Path: reference["path"]}).Path
		}
		if reference["path"] == "" && !reference.has("query") {
			inherit = append(inherit, "query")
		}
		if reference.String() == "" {
			inherit = append(inherit, "fragment")
		}
	}
	for _, name := range inherit {
		if u.has(name) {
			merged[name] = u[name]
		}
	}
	return merged
}

func defineURI(t *table) {
	def := func(names string, args int, f func(c *call, u uri) value) {
		t.Def(names, args, args, func(c *call) value { return f(c, ownURI(c)) })
	}
	for name := range strings.FieldsSeq("scheme userinfo host query fragment opaque") {
		t.Def(name, 0, 0, func(c *call) value { return state[*uriState](c).lend(name) })
	}
	def("path", 0, func(c *call, u uri) value {
		if u["scheme"] == "ftp" { // relative to the user's home
			path, _, _ := strings.Cut(u["path"], ";type=")
			path, isAbsolute := strings.CutPrefix(strings.TrimPrefix(path, "/"), "%2F")
			if isAbsolute {
				return str("/" + path)
			}
			return str(path)
		}
		return state[*uriState](c).lend("path")
	})
	def("user", 0, func(_ *call, u uri) value {
		user, _, _ := strings.Cut(u["userinfo"], ":")
		return optional(user, u.has("userinfo"))
	})
	def("password", 0, func(_ *call, u uri) value {
		_, password, both := strings.Cut(u["userinfo"], ":")
		return optional(password, both)
	})
	number := func(port string) value {
		if port == "" {
			return nil
		}
		return leadingInteger(port, 10)
	}
	def("default_port", 0, func(_ *call, u uri) value { return number(u.kind().port) })
	def("port", 0, func(_ *call, u uri) value {
		if u.has("port") {
			return number(u["port"])
		}
		return number(u.kind().port)
	})
	def("hostname", 0, func(_ *call, u uri) value { return optional(strings.Trim(u["host"], "[]"), u.has("host")) })
	def("absolute? absolute", 0, func(_ *call, u uri) value { return ruby.Bool(u.has("scheme")) })
	def("relative?", 0, func(_ *call, u uri) value { return ruby.Bool(!u.has("scheme")) })
	def("hierarchical?", 0, func(_ *call, u uri) value { return ruby.Bool(u.has("path")) })
	def("to_s to_str", 0, func(_ *call, u uri) value { return str(u.String()) })
	def("inspect", 0, func(c *call, u uri) value { return str("#<" + ruby.ClassOf(c.Self).Name + " " + u.String() + ">") })
	def("merge +", 1, func(c *call, u uri) value { return u.resolve(c.Interp, uriArg(c.Interp, c.Args[0])).object() })
}

func defineURIModule(t *table) {
	t.Nest(genericURI, uriParser, uriError, invalidURI, badURI, invalidComponent)
	t.Announce("self.regexp self.extract", "uri")
	for _, s := range schemes() {
		t.Nest(s.class)
	}
	t.Const("Parser", uriParser)
	for _, name := range [...]string{"DEFAULT_PARSER", "RFC2396_PARSER"} {
		t.LazyConst(name, func(*interp) value { return ruby.NewObject(uriParser, nil) })
	}
	t.Static("parse", 1, 1, func(c *call) value {
		if _, ok := asString(c.Interp, c.Args[0]); !ok {
			c.Raise(invalidURI, "bad URI(is not URI?): %s", c.Inspect(c.Args[0]))
		}
		return parseURI(c.Interp, c.Text(0)).object()
	})
	t.Static("split", 1, 1, func(c *call) value {
		u, parts := parseURI(c.Interp, c.Text(0)), list()
		if u.has("scheme") && !strings.HasPrefix(c.Text(0), u["scheme"]) || u.String() != c.Text(0) {
			c.Refuse("URI.split of a URI that is not in its usual form")
		}
		for name := range strings.FieldsSeq("scheme userinfo host port registry path opaque query fragment") {
			parts.Items = append(parts.Items, optional(u[name], u.has(name)))
		}
		return parts
	})
	t.Static("join", 1, many, func(c *call) value {
		u := maps.Clone(uriArg(c.Interp, c.Args[0]))
		for _, arg := range c.Args[1:] {
			u = u.resolve(c.Interp, uriArg(c.Interp, arg))
		}
		return u.object()
	})
}

func defineURIParser(t *table) {
	t.Announce("make_regexp extract", "uri")
	t.Def("join", 1, many, func(c *call) value {
		for _, arg := range c.Args {
			if text := c.ToS(arg); text != strings.Trim(text, whitespace) {
				c.Refuse("joining a URI that has spaces around it")
			}
		}
		return c.Forward(uriModule, "join", 0)
	})
	t.Def("parse", 1, 1, func(c *call) value { return c.Send(uriModule, "parse", str(strings.Trim(c.Text(0), whitespace))) })
	t.Def("unescape", 1, 1, func(c *call) value {
		s, _ := percentDecode(c.Text(0), false)
		return str(s)
	})
	t.Def("escape", 1, 2, func(c *call) value {
		if len(c.Args) == 1 {
			return str(percentEncode(c.Text(0), "-_.!~*'();/?:@&=+$,[]", false))
		}
		unsafe := c.Args[1]
		if _, ok := unsafe.(*Regexp); !ok {
			unsafe = compile(c.Interp, "["+rbregexp.Escape(c.Text(1))+"]", 0)
		}
		return c.SendBlock(c.Args[0], "gsub", ruby.NewProc(func(args []value) value {
			return str(strings.ReplaceAll(hexEscape(0, c.ToS(args[0])), `\x`, "%"))
		}), unsafe)
	})
}

func defineForms(t *table) {
	encode := func(in *interp, v value) string { return percentEncode(in.ToS(v), "*-._", true) }
	t.Static("encode_www_form_component", 1, 1, func(c *call) value { return str(encode(c.Interp, c.Args[0])) })
	t.Static("encode_uri_component", 1, 1, func(c *call) value { return str(percentEncode(c.ToS(c.Args[0]), "*-._", false)) })
	for name, plusIsSpace := range map[string]bool{"decode_www_form_component": true, "decode_uri_component": false} {
		t.Static(name, 1, 1, func(c *call) value {
			s, clean := percentDecode(c.Text(0), plusIsSpace)
			if !clean {
				c.Raise(ruby.ArgumentError, "invalid %%-encoding (%s)", c.Text(0))
			}
			return str(s)
		})
	}
	t.Static("encode_www_form", 1, 1, func(c *call) value {
		var pairs []string
		for item := range elements(c.Interp, c.Args[0]) {
			pair := toArray(c.Interp, item).Items
			key := encode(c.Interp, at(pair, 0))
			values, isList := asArray(c.Interp, at(pair, 1))
			switch {
			case at(pair, 1) == nil:
				pairs = append(pairs, key)
			case isList:
				fields := make([]string, len(values.Items)) // Ruby leaves a nil among them empty
				for i, v := range values.Items {
					if v != nil {
						fields[i] = key + "=" + encode(c.Interp, v)
					}
				}
				pairs = append(pairs, strings.Join(fields, "&"))
			default:
				pairs = append(pairs, key+"="+encode(c.Interp, at(pair, 1)))
			}
		}
		return str(strings.Join(pairs, "&"))
	})
	t.Static("decode_www_form", 1, 1, func(c *call) value {
		if !isASCII(c.Text(0)) {
			c.Raise(ruby.ArgumentError, "the input of URI.decode_www_form must be ASCII only string")
		}
		pairs := list()
		for rest := c.Text(0); rest != ""; {
			var pair string
			pair, rest, _ = strings.Cut(rest, "&")
			key, v, _ := strings.Cut(pair, "=")
			key, _ = percentDecode(key, true)
			v, _ = percentDecode(v, true)
			push(c.Interp, pairs, list(c.Send(str(key), "scrub"), c.Send(str(v), "scrub")))
		}
		return pairs
	})
}

func defineHTTP(t *table) {
	t.Def("authority", 0, 0, func(c *call) value { return str(ownURI(c).authority()) })
	t.Def("origin", 0, 0, func(c *call) value { return str(ownURI(c)["scheme"] + "://" + ownURI(c).authority()) })
	defineRequestURI(t)
}

func defineRequestURI(t *table) {
	t.Def("request_uri", 0, 0, func(c *call) value {
		u := ownURI(c)
		return str("/" + strings.TrimPrefix(u["path"], "/") + u.part("?", "query", ""))
	})
}
