package builtin

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbfmt"
)

var (
	textForms = []Form{{Params: "Numeric $arg"}, {Params: "String $arg"}, {Params: "Iterable[Variant[String, Numeric]] $arg"}}
	caseForms = []Form{
		{Params: "Numeric $arg"}, {Params: "String $arg"},
		{Params: "Array[StringData] $arg"}, {Params: "Hash[StringData, StringData] $arg"},
	}
	caseTypes = []string{"StringData = Variant[String, Numeric, Array[StringData], Hash[StringData, StringData]]"}
)

var textFuncs = []Func{
	{Name: "upcase", Forms: caseForms, Types: caseTypes, Run: edit(rbfmt.Upcase).deeply},
	{Name: "downcase", Forms: caseForms, Types: caseTypes, Run: edit(rbfmt.Downcase).deeply},
	{Name: "capitalize", Forms: textForms, Run: edit(rbfmt.Capitalize).each},
	{Name: "camelcase", Forms: textForms, Run: edit(camelcase).each},
	{Name: "strip", Forms: textForms, Run: edit(rbfmt.Strip).each},
	{Name: "lstrip", Forms: textForms, Run: edit(rbfmt.LStrip).each},
	{Name: "rstrip", Forms: textForms, Run: edit(rbfmt.RStrip).each},
	{Name: "chomp", Forms: textForms, Run: edit(chomp).each},
	{Name: "chop", Forms: textForms, Run: edit(chop).each},
	{Name: "shellquote", Params: "Any *$words", Legacy: true, Run: shellquote},
}

// edit is a change to a String. Numbers pass through it as they are.
type edit func(string) string

func (e edit) one(v pcore.Value) (pcore.Value, error) {
	if s, ok := v.(pcore.String); ok {
		return pcore.String(e(string(s))), nil
	}
	return v, nil
}

func (e edit) deeply(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
	return pcore.Rewrite(args[0], e.one)
}

func (e edit) each(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
	if is[pcore.String](args[0]) || isNumber(args[0]) {
		return e.one(args[0])
	}
	values, err := sequence(args[0]).Array()
	if err != nil {
		return nil, err
	}
	return mapArray(values, e.one)
}

func camelcase(s string) string {
	var b strings.Builder
	for word := range strings.SplitSeq(s, "_") {
		b.WriteString(rbfmt.Capitalize(word))
	}
	return b.String()
}

func chomp(s string) string { return strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r") }

func chop(s string) string {
	if rest, ok := strings.CutSuffix(s, "\r\n"); ok {
		return rest
	}
	_, size := utf8.DecodeLastRuneInString(s)
	return s[:len(s)-size]
}

func shellquote(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
	var words []string
	for _, v := range pcore.Flatten(args...) {
		word, ok := v.(pcore.String)
		if !ok {
			return nil, fmt.Errorf("shellquote() takes Strings: undefined method `length' or `count' for an instance of %s", v.TypeName())
		}
		words = append(words, quoteWord(string(word)))
	}
	return pcore.String(strings.Join(words, " ")), nil
}

// quoteWord uses the lightest quoting that is safe, choosing as Puppet does.
func quoteWord(word string) string {
	const (
		safe   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%_+=:,./-"
		active = "!\"`$\\" // between double quotes
	)
	if word != "" && strings.Trim(word, safe) == "" {
		return word
	}
	if strings.ContainsAny(word, active) && !strings.Contains(word, "'") {
		return "'" + word + "'"
	}
	quoted := []byte{'"'}
	for _, c := range []byte(word) {
		if strings.IndexByte(active, c) >= 0 {
			quoted = append(quoted, '\\')
		}
		quoted = append(quoted, c)
	}
	return string(quoted) + `"`
}
