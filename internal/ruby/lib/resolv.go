package lib

import (
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

// Of Resolv there are only the patterns, with which templates tell addresses from names.
var (
	resolvClass = class("Resolv", ruby.ObjectClass)
	resolvIPv4  = class("Resolv::IPv4", ruby.ObjectClass)
	resolvIPv6  = class("Resolv::IPv6", ruby.ObjectClass)
)

func init() {
	pattern := func(constant, source string) func(*table) {
		return func(t *table) {
			t.Const(constant, &Regexp{Regexp: rbregexp.MustCompile(`\A(?:`+source+`)\z`, 0)})
			t.Static("new", 0, many, func(c *call) value { return c.Refuse("the method %s.new", c.ToS(c.Self)) })
		}
	}
	resolvIPv4.Define(pattern("Regex", dottedQuad))
	resolvIPv6.Define(pattern("Regex", colonHex))
	resolvClass.Define(pattern("AddressRegex", dottedQuad+"|"+colonHex), func(t *table) { t.Nest(resolvIPv4, resolvIPv6) })
	ruby.Export(resolvClass)
	ruby.Provide("resolv")
}

// Like Ruby's, these do not count the groups around a "::".
const (
	octet      = `(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	dottedQuad = octet + `\.` + octet + `\.` + octet + `\.` + octet
	hexGroups  = `(?:\h{1,4}(?::\h{1,4})*)?`
	zoneSuffix = `%[-\w.~]+`
	colonHex   = `\h{1,4}(?::\h{1,4}){7}|` + hexGroups + `::` + hexGroups +
		`|(?:(?:\h{1,4}:){6}|` + hexGroups + `::(?:\h{1,4}:)*)\d+(?:\.\d+){3}` +
		`|[Ff][Ee]80(?:(?::\h{1,4}){7}|(?::\h{1,4})*::` + hexGroups + `)` + zoneSuffix
)
