package lib

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

var invalidComponent = class("URI::InvalidComponentError", uriError)

func init() { genericURI.Define(defineURISetters, defineURIBuilding) }

// validHost checks what the grammar leaves open: the inside of brackets.
func validHost(host string) bool {
	inner, bracketed := strings.CutPrefix(host, "[")
	address, err := netip.ParseAddr(strings.TrimSuffix(inner, "]"))
	return !bracketed || err == nil && address.Is6()
}

// checkComponent raises unless text may stand as the named part of u.
func (u uri) checkComponent(in *interp, name, text string) {
	const plain = `%\h\h|[!$&-.0-9;=A-Z_a-z~]`
	var rule string
	expected := name + " component"
	switch name {
	case "scheme":
		rule = `[A-Za-z][-+.0-9A-Za-z]*`
	case "host":
		rule = `\[[\h:.]+\]|(?:` + plain + `)*`
	case "port":
		rule = `\d*`
	case "user", "password":
		rule, expected = `(?:`+plain+`)*`, map[string]string{"user": "userinfo component or user component", "password": "password component"}[name]
	case "path":
		rule, expected = `(?:/(?:`+plain+`|[:@/])*)?`, "absolute path component"
		if !u.has("scheme") || u["scheme"] == "ftp" {
			rule, expected = `(?:`+plain+`|[:@/])*`, "relative path component"
		}
	case "query":
		rule = `(?m:.*)`
		checkEscapes(in, text)
	default:
		return
	}
	ok, err := rbregexp.MustCompile(`\A(?:`+rule+`)\z`, 0).MatchString(text)
	checkMatch(in, err)
	switch {
	case u.has("opaque") && name != "scheme":
		in.Raise(invalidURI, "can not set %s with registry or opaque", name)
	case !ok && name == "port":
		in.Raise(invalidComponent, "bad component(expected %s): %q", expected, text)
	case !ok || name == "host" && !validHost(text):
		in.Raise(invalidComponent, "bad component(expected %s): %s", expected, text)
	}
}

// assign is a setter, but for the frozen check.
func (u uri) assign(in *interp, name string, v value) {
	if name == "scheme" && !u.has(origin) {
		u[origin] = u["scheme"]
	}
	if v == nil && name == "path" {
		in.Refuse("a URI with no path")
	}
	if v == nil {
		delete(u, name)
		if name == "port" {
			u[name] = "" // which is not the default port
		}
		return
	}
	_, isText := v.(*ruby.String)
	if _, isNumber := v.(ruby.Int); !isText && (!isNumber || name != "port") {
		in.Refuse("a %s as the %s of a URI", ruby.Describe(v), name)
	}
	text := in.ToS(v)
	if text == "" && hasWord("port userinfo", name) {
		in.Refuse("an empty %s in a URI", name)
	}
	if name == "userinfo" {
		user, password, _ := strings.Cut(text, ":")
		u.checkComponent(in, "user", user)
		u.checkComponent(in, "password", strings.ReplaceAll(password, ":", ""))
	} else {
		u.checkComponent(in, name, text)
	}
	u.set(name, text)
}

func bracketed(in *interp, host value) value {
	if text := in.ToS(host); strings.Contains(text, ":") && !strings.HasPrefix(text, "[") {
		return str("[" + text + "]")
	}
	return host
}

func defineURISetters(t *table) {
	setter := func(name string, f func(c *call, u uri)) {
		t.Def(name+"=", 1, 1, func(c *call) value {
			c.Modify(c.Self)
			if kind := ruby.ClassOf(c.Self).Name; hasWord("URI::File URI::FTP URI::LDAP URI::LDAPS URI::MailTo", kind) && name != "host" {
				c.Refuse("the method %s#%s=", kind, name)
			}
			f(c, ownURI(c))
			switch {
			case name == "userinfo" && c.Args[0] != nil:
				return list(c.Send(c.Self, "user"), c.Send(c.Self, "password"))
			case name == "hostname":
				return c.Send(c.Self, "host")
			case hasWord("query fragment port", name) && c.Args[0] != nil:
				return c.Send(c.Self, name)
			}
			return c.Args[0]
		})
	}
	for name := range strings.FieldsSeq("scheme host port path query fragment") {
		setter(name, func(c *call, u uri) { u.assign(c.Interp, name, c.Args[0]) })
	}
	setter("hostname", func(c *call, u uri) { u.assign(c.Interp, "host", bracketed(c.Interp, c.Args[0])) })
	setter("userinfo", func(c *call, u uri) {
		if c.Args[0] == nil {
			return
		}
		_, password, hadOne := strings.Cut(u["userinfo"], ":")
		u.assign(c.Interp, "userinfo", c.Args[0])
		if hadOne && !strings.Contains(u["userinfo"], ":") {
			u["userinfo"] += ":" + password
		}
	})
	setter("user", func(c *call, u uri) {
		if c.Args[0] == nil {
			delete(u, "userinfo")
			return
		}
		u.checkComponent(c.Interp, "user", c.Text(0))
		if c.Text(0) == "" {
			c.Refuse("an empty user in a URI")
		}
		if _, password, both := strings.Cut(u["userinfo"], ":"); both {
			u["userinfo"] = c.Text(0) + ":" + password
		} else {
			u["userinfo"] = c.Text(0)
		}
	})
	setter("password", func(c *call, u uri) {
		user, _, _ := strings.Cut(u["userinfo"], ":")
		switch {
		case c.Args[0] != nil && !u.has("userinfo"):
			c.Raise(invalidURI, "password component depends user component")
		case c.Args[0] != nil:
			u.checkComponent(c.Interp, "password", strings.ReplaceAll(c.Text(0), ":", ""))
			u["userinfo"] = user + ":" + c.Text(0)
		case u.has("userinfo"):
			u["userinfo"] = user
		}
	})
}

// normalized has the host in lower case, and a path.
func (u uri) normalized() uri {
	n := maps.Clone(u)
	if n.has("path") && n["path"] == "" {
		n["path"] = "/"
	}
	if n.has("host") {
		n["host"] = strings.ToLower(n["host"])
	}
	return n
}

func buildURI(c *call) value {
	// A URI::Generic has no default port, whatever its scheme.
	u, names := uri{"path": "", origin: ""}, strings.Fields("scheme userinfo host port registry path opaque query fragment")
	for name, s := range schemes() {
		if s.class == c.Self {
			u["scheme"], u[origin], names = name, name, strings.Fields("userinfo host port path query fragment")
		}
	}
	if u.kind().class != c.Self || hasWord("ftp ldap ldaps mailto", u["scheme"]) {
		c.Refuse("the method %s.build", c.ToS(c.Self))
	}
	parts, ok := c.Args[0].(*ruby.Hash)
	if items, isList := c.Args[0].(*ruby.Array); isList && len(items.Items) == len(names) {
		parts = ruby.NewHash(len(names))
		for i, name := range names {
			parts.Set(ruby.Symbol(name), items.Items[i])
		}
	} else if !ok {
		c.Raise(ruby.ArgumentError, "expected Array of or Hash of components of %s (%s)", c.ToS(c.Self), strings.Join(names, ", "))
	}
	for _, name := range names {
		switch part := parts.Option(name); {
		case part == nil:
		case name == "registry" || name == "opaque":
			c.Refuse("building a URI with the part %s", name)
		case name == "host":
			u.assign(c.Interp, name, bracketed(c.Interp, part))
		default:
			u.assign(c.Interp, name, part)
		}
	}
	if u["scheme"] == "file" && c.Self != genericURI {
		u["host"] += ""
	}
	return u.object()
}

// newURI takes all nine parts in order. Ruby does not check them here, so one that build would reject is refused.
func newURI(c *call) value {
	if c.Self != genericURI {
		c.Refuse("the method %s.new", c.ToS(c.Self))
	}
	var built value
	if c.Rescue(func() { built = c.Send(c.Self, "build", list(c.Args...)) }) != nil {
		c.Refuse("a URI made of parts that are not valid")
	}
	return built
}

func defineURIBuilding(t *table) {
	t.Static("new", 9, 9, newURI)
	t.Static("build", 1, 1, buildURI)
	t.Def("normalize", 0, 0, func(c *call) value { return ownURI(c).normalized().object() })
	t.Def("normalize!", 0, 0, func(c *call) value { return setState(c, &uriState{parts: ownURI(c).normalized()}) })
	t.Def("==", 1, 1, func(c *call) value {
		other, ok := asURI(c.Args[0])
		return ruby.Bool(ok && other.kind() == ownURI(c).kind() && other.normalized().String() == ownURI(c).normalized().String())
	})
	t.Def("select", 0, many, func(c *call) value {
		parts := list()
		for _, name := range c.Args {
			if !slices.Contains(strings.Fields("scheme userinfo host port path query fragment"), c.ToName(name)) {
				c.Raise(ruby.ArgumentError, "expected of components of %s", ruby.ClassOf(c.Self).Name)
			}
			push(c.Interp, parts, c.Send(c.Self, c.ToName(name)))
		}
		return parts
	})
}
