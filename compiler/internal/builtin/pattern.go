package builtin

import (
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbregexp"
)

const (
	targetParam      = "Variant[Array[String], String] $target, "
	replacementParam = "Variant[String, Hash[String, String]] $replacement, "
)

var patternFuncs = []Func{
	{Name: "regsubst", Run: regsubst, Forms: []Form{
		{Params: targetParam + "String $pattern, " + replacementParam + "Optional[Pattern[/^[GEIM]*$/]] $flags?, Enum['N', 'E', 'S', 'U'] $encoding?"},
		{Params: targetParam + "Variant[Regexp, Type[Regexp]] $pattern, " + replacementParam + "Pattern[/^G?$/] $flags?"},
	}},
	{Name: "split", Run: split, Forms: []Form{
		{Params: "String $str, String $pattern"},
		{Params: "String $str, Regexp $pattern"},
		{Params: "String $str, Type[Regexp] $pattern"},
		{Params: "Sensitive[String] $sensitive, String $pattern"},
		{Params: "Sensitive[String] $sensitive, Regexp $pattern"},
		{Params: "Sensitive[String] $sensitive, Type[Regexp] $pattern"},
	}},
	{Name: "match", Forms: []Form{
		{Params: "String $string, Variant[Any, Type] $pattern", Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
			return match(text(args[0]), args[1])
		}},
		{Params: "Array[String] $string, Variant[Any, Type] $pattern", Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
			return mapArray(args[0].(pcore.Array), func(s pcore.Value) (pcore.Value, error) { return match(text(s), args[1]) })
		}},
	}},
}

// compile takes a String, a Regexp or a Regexp type.
func compile(pattern pcore.Value, flags rbregexp.Flags) (*rbregexp.Regexp, error) {
	switch pattern := pattern.(type) {
	case *pcore.Regexp:
		return pattern.Regexp, nil
	case pcore.Type:
		_, parameters := pcore.Describe(pattern)
		return compile(optional(parameters, 0), flags)
	}
	return rbregexp.Compile(text(pattern), flags)
}

func regsubst(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	if len(args) == 5 {
		deprecated(c, "The regsubst() function's encoding argument has been ignored since Ruby 1.9 and will be removed in a future release")
	}
	letters := text(optional(args, 3))
	var flags rbregexp.Flags
	for i, flag := range [...]rbregexp.Flags{rbregexp.Extended, rbregexp.IgnoreCase, rbregexp.Multiline} {
		if strings.Contains(letters, "EIM"[i:i+1]) {
			flags |= flag
		}
	}
	re, err := compile(args[1], flags)
	if err == nil && is[pcore.Type](args[1]) {
		// Puppet searches for the text of a Regexp type's pattern, not for what it means.
		re, err = rbregexp.Compile(rbregexp.Escape(re.Source()), 0)
	}
	if err != nil {
		return nil, err
	}
	all := strings.Contains(letters, "G")
	replace := func(target pcore.Value) (pcore.Value, error) {
		table, ok := args[2].(*pcore.Hash)
		if !ok {
			return asString(re.Replace(text(target), text(args[2]), all))
		}
		return asString(re.ReplaceFunc(text(target), all, func(m *rbregexp.Match) (string, error) {
			v, _ := table.Field(m.Text())
			return text(v), nil
		}))
	}
	if targets, ok := args[0].(pcore.Array); ok {
		return mapArray(targets, replace)
	}
	return replace(args[0])
}

func split(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	if secret, ok := args[0].(pcore.Sensitive); ok {
		parts, err := split(c, []pcore.Value{secret.Unwrap(), args[1]})
		return pcore.NewSensitive(parts), err
	}
	re, err := compile(args[1], 0)
	if err != nil {
		return nil, err
	}
	parts, err := re.Split(text(args[0]), 0)
	return pcore.Strings(parts), err
}

// match gives the groups of the first pattern that matches, or undef.
func match(s string, pattern pcore.Value) (pcore.Value, error) {
	choices, several := pattern.(pcore.Array)
	if t, ok := pattern.(pcore.Type); ok {
		var name string
		name, choices = pcore.Describe(t)
		if name == "Regexp" && len(choices) == 0 {
			return nil, errors.New("Given Regexp Type has no regular expression")
		}
		several = name == "Regexp" || name == "Pattern" || name == "Variant"
	}
	if several {
		for _, choice := range choices {
			if groups, err := match(s, choice); groups != pcore.Undef {
				return groups, err
			}
		}
		return pcore.Undef, nil
	}
	if !is[pcore.String](pattern) && !is[*pcore.Regexp](pattern) {
		return nil, fmt.Errorf("match() expects pattern of T, where T is String, Regexp, Regexp[r], Pattern[p], or Array[T]. Got %s", pattern.TypeName())
	}
	m, err := find(s, pattern)
	if err != nil {
		return nil, err
	}
	if m == nil {
		return pcore.Undef, nil
	}
	groups := make(pcore.Array, m.Len())
	for i := range groups {
		groups[i] = pcore.Undef
		if group, ok := m.Group(i); ok {
			groups[i] = pcore.String(group)
		}
	}
	return groups, nil
}

func find(s string, pattern pcore.Value) (*rbregexp.Match, error) {
	re, err := compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	return re.Find(s, 0)
}

func indexInText(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
	before, _, found := strings.Cut(text(args[0]), text(args[1]))
	if is[*pcore.Regexp](args[1]) {
		m, err := find(text(args[0]), args[1])
		if err != nil || m == nil {
			return pcore.Undef, err
		}
		before, found = m.Before(), true
	}
	if !found {
		return pcore.Undef, nil
	}
	return pcore.Integer(pcore.String(before).Len()), nil
}
