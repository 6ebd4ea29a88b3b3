package pql

import (
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Collects is PuppetDB's matcher, which is stricter than the one for a host's own
// resources: case counts except in tags, and == does not look inside an array.
func Collects(c *catalog.Condition, e *catalog.Export) bool {
	var equal bool
	switch {
	case c == nil:
		return true
	case c.Op == catalog.And:
		return Collects(c.Left, e) && Collects(c.Right, e)
	case c.Op == catalog.Or:
		return Collects(c.Left, e) || Collects(c.Right, e)
	case c.Attribute == "title":
		equal = c.Value == pcore.String(e.Title)
	case c.Attribute == "tag":
		want, ok := c.Value.(pcore.String)
		equal = ok && slices.ContainsFunc(e.Tags, func(tag string) bool { return strings.EqualFold(tag, string(want)) })
	default:
		value, _ := e.Params.Field(c.Attribute)
		equal = value != pcore.Undef && sameParameter(value, c.Value)
	}
	return equal == (c.Op == catalog.Equal)
}

// StoreParameters puts the hashes among an export's parameters in the order in which PuppetDB returns them.
func StoreParameters(e *catalog.Export) {
	for name, value := range e.Params.All() {
		if holdsHash(value) {
			e.Params.Set(name, asStored(value))
		}
	}
}
