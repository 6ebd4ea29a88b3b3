package resource

import (
	"strconv"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Text gives a scalar as text. It returns false for anything else.
func Text(v pcore.Value) (string, bool) {
	switch v := v.(type) {
	case pcore.String:
		return string(v), true
	case pcore.Binary:
		return string(v), true
	case pcore.Integer, pcore.Boolean, pcore.Float:
		return pcore.ToString(v), true
	}
	return "", false
}

// Quote shows text as Puppet's log does: 'text'.
func Quote(text string) string { return pcore.Quote(text) }

// QuoteList shows texts as Puppet's log does: ['a', 'b'].
func QuoteList(texts []string) string { return Show(pcore.Strings(texts)) }

// Show gives any value as Puppet's log does.
func Show(v pcore.Value) string {
	if f, ok := v.(pcore.Float); ok {
		return strconv.FormatFloat(float64(f), 'f', 6, 64)
	}
	return pcore.Inspect(v)
}

// Declare makes a resource for a Generator or an Expander to return.
func Declare(typ, title string, params ...catalog.Param) *catalog.Resource {
	return &catalog.Resource{Ref: catalog.Ref{Type: typ, Title: title}, Kind: catalog.KindPrimitive, Params: params}
}

// Attr makes an attribute whose value is text.
func Attr(name, value string) catalog.Param {
	return catalog.Param{Name: name, Value: pcore.String(value)}
}
