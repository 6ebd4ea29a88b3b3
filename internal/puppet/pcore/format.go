package pcore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Format is String.new. The formats are undef or default, one such as "%5d", or a Hash of them by type.
func Format(v, formats Value) (string, error) {
	var table formatTable
	err := CheckSize(v)
	if err != nil {
		return "", err
	}
	switch formats := formats.(type) {
	case String:
		t := InferDetailed(v)
		if isCollection(v) || is[*URI](v) {
			t, _ = CoreType(v.TypeName())
		}
		table, err = readFormats(HashOf(t, formats))
	case *Hash:
		table, err = readFormats(formats)
	}
	if err != nil {
		return "", err
	}
	slices.SortStableFunc(table, func(a, b *format) int { return bySpecificity(a.applies, b.applies) })
	for _, f := range table {
		if len(f.elements) > 0 && !table.addsToUsual(f) {
			f.elements = append(f.elements, &format{applies: AnyType, letter: 's', separator: Undef, arrow: Undef})
		}
	}
	return table.format(v, false, layout{first: true})
}

// addsToUsual reports whether the elements that f has no format for keep their usual one. They do only
// under the bare Array or Hash, and only if the table has no wider type to displace Puppet's own entry.
func (table formatTable) addsToUsual(f *format) bool {
	isUsual := Identical(f.applies, bare(kArray)) || Identical(f.applies, bare(kHash))
	return isUsual && !slices.ContainsFunc(table, func(o *format) bool { return o != f && Assignable(o.applies, f.applies) })
}

// format is one directive, "%<flags><width>.<precision><letter>".
type format struct {
	applies Type
	flags   string
	size    string // the width and the precision, as written
	letter  byte

	separator, arrow Value       // for a collection; undef if not given
	elements         formatTable // for what a collection holds
}

// formatTable holds formats by type. The first that applies to a value is used.
type formatTable []*format

func readFormats(formats *Hash) (formatTable, error) {
	var table formatTable
	for t, spec := range formats.All() {
		options, _ := spec.(*Hash)
		if options != nil {
			spec, _ = options.Field("format")
		}
		f, err := parseFormat(ToString(spec))
		if err != nil {
			return nil, err
		}
		f.applies, f.separator, f.arrow = t.(Type), fieldOr(options, "separator", Undef), fieldOr(options, "separator2", Undef)
		if f.elements, err = readFormats(hashField(options, "string_formats")); err != nil {
			return nil, err
		}
		slices.SortStableFunc(f.elements, func(a, b *format) int { return bySpecificity(a.applies, b.applies) })
		table = append(table, f)
	}
	return table, nil
}

func bySpecificity(a, b Type) int {
	if wider, narrower := Assignable(a, b), Assignable(b, a); wider && !narrower {
		return 1
	} else if narrower && !wider {
		return -1
	}
	order := []kind{kStruct, kHash, kTuple, kArray, kPattern, kEnum, kString}
	if x, y := slices.Index(order, kindOf(a)), slices.Index(order, kindOf(b)); x >= 0 && y >= 0 {
		return x - y
	}
	return cmp.Compare(a.String(), b.String())
}

const delimiters = "[{(<|"

func parseFormat(text string) (*format, error) {
	body, ok := strings.CutPrefix(text, "%")
	rest := strings.TrimLeft(body, " +#0-"+delimiters)
	size := rest[:max(0, len(rest)-1)]
	width, precision, pointed := strings.Cut(size, ".")
	if !ok || rest == "" || !isLetter(rest[len(rest)-1]) || width != "" && !allDigits(width) || pointed && !allDigits(precision) {
		return nil, fmt.Errorf("The format '%s' is not a valid format on the form '%%<flags><width>.<prec><format>'", text)
	}
	f := &format{flags: body[:len(body)-len(rest)], size: size, letter: rest[len(rest)-1]}
	for i, flag := range f.flags {
		if strings.ContainsRune(f.flags[:i], flag) {
			return nil, fmt.Errorf("The same flag can only be used once, got '%s'", text)
		}
		if strings.ContainsRune(delimiters, flag) && strings.ContainsAny(f.flags[:i], delimiters) {
			return nil, fmt.Errorf("Only one of the delimiters [ { ( < | can be given in the format flags, got '%s'", text)
		}
	}
	return f, nil
}

func (f *format) alternative() bool { return strings.Contains(f.flags, "#") }

// lookup finds the format for a value. Inside a collection, the fallback is the form that code has.
func (table formatTable) lookup(v Value, contained bool) *format {
	for _, f := range table {
		if f.applies.Accepts(v) {
			return f
		}
	}
	f := &format{letter: 's', separator: Undef, arrow: Undef}
	switch v.(type) {
	case Float:
		f.letter = 'f'
	case Binary:
		f.letter = 'B'
	case *Object, *Deferred:
		f.letter = 'p'
	}
	if contained {
		f.letter = 'p'
	}
	return f
}

// layout is where a value stands among the collections around it.
type layout struct {
	level    int
	first    bool
	indented bool
}

func (l layout) margin() string { return "\n" + strings.Repeat("  ", l.level) }

func (table formatTable) format(v Value, contained bool, at layout) (string, error) {
	if it, ok := v.(*Iterator); ok {
		var err error
		if v, err = it.Array(); err != nil {
			return "", err
		}
	}
	f := table.lookup(v, contained)
	at.indented = at.indented || f.alternative()
	switch v := v.(type) {
	case Array:
		return table.array(v, f, at)
	case *Hash:
		return table.hash(v, f, at)
	case *Object, *Deferred:
		if f.letter == 'p' && at.indented {
			return (&typeWriter{margin: at.margin()}).text(v), nil
		}
		return ToString(v), f.check("Object", "spq")
	}
	return f.scalar(v)
}

func (f *format) check(typeName, letters string) error {
	if strings.IndexByte(letters, f.letter) >= 0 {
		return nil
	}
	return fmt.Errorf("Illegal format '%c' specified for value of %s type - expected one of the characters '%s'", f.letter, typeName, letters)
}

func isCollection(v Value) bool { return is[Array](v) || is[*Hash](v) }

// element formats what a collection holds: collections by the whole table, the rest by the collection's format.
func (table formatTable) element(v Value, f *format, at layout) (string, error) {
	if isCollection(v) || is[*Object](v) || is[*Deferred](v) {
		return table.format(v, false, at)
	}
	return f.elements.format(v, true, at)
}

func (f *format) brackets(usual string, at layout) (opening, closing string) {
	opening, closing = usual[:1], usual[1:]
	if i := strings.IndexAny(f.flags, delimiters); i >= 0 {
		which := strings.IndexByte(delimiters, f.flags[i])
		opening, closing = delimiters[which:which+1], "]})>|"[which:which+1]
	} else if strings.Contains(f.flags, " ") {
		opening, closing = "", ""
	}
	if at.indented && at.level > 0 && !at.first {
		opening = at.margin() + opening
	}
	return opening, closing
}

func textOr(v Value, fallback string) string {
	if is[undef](v) {
		return fallback
	}
	return ToString(v)
}

func (table formatTable) array(values Array, f *format, at layout) (string, error) {
	if err := f.check("Array", "asp"); err != nil {
		return "", err
	}
	inside := layout{level: at.level + 1, indented: f.alternative()}
	texts := make([]string, len(values))
	run, longest := 0, 0 // of the elements between two collections
	for i, v := range values {
		var err error
		if texts[i], err = table.element(v, f, inside); err != nil {
			return "", err
		}
		run += String(texts[i]).Len()
		if isCollection(v) {
			run = 0
		}
		longest = max(longest, run)
	}
	width, _, _ := strings.Cut(f.size, ".")
	limit, limited := ParseNumber(width)
	tooWide := f.alternative() && limited && !inOrder(Integer(longest), limit)

	opening, closing := f.brackets("[]", at)
	text := []byte(opening)
	for i, v := range values {
		ownLine := !isCollection(v) && (tooWide || f.alternative() && i > 0 && isCollection(values[i-1]))
		if i > 0 {
			text = append(text, textOr(f.separator, ", ")...)
		}
		if ownLine && i > 0 {
			texts[i] = inside.margin() + texts[i]
		} else if ownLine {
			text = append(text, ' ')
		}
		for strings.HasPrefix(texts[i], "\n") && len(text) > 0 && text[len(text)-1] == ' ' {
			text = text[:len(text)-1]
		}
		text = append(text, texts[i]...)
	}
	return string(text) + closing, nil
}

func (table formatTable) hash(h *Hash, f *format, at layout) (string, error) {
	if f.letter == 'a' {
		return table.format(h.Pairs(), false, layout{level: at.level, first: at.first})
	}
	if err := f.check("Hash", "hasp"); err != nil {
		return "", err
	}
	inside := layout{level: at.level + 1, first: true}
	opening, closing := f.brackets("{}", at)
	separator, padding := textOr(f.separator, ", "), ""
	if f.alternative() {
		padding = inside.margin()[1:]
		if !strings.HasSuffix(separator, "\n") {
			separator = strings.TrimRight(separator, " \t")
		}
		opening, separator, closing = opening+"\n", separator+"\n", at.margin()+closing
	}
	var texts []string
	for _, e := range h.Entries() {
		key, err := table.element(e.Key, f, inside)
		if err != nil {
			return "", err
		}
		value, err := table.element(e.Value, f, inside)
		if err != nil {
			return "", err
		}
		texts = append(texts, padding+key+textOr(f.arrow, " => ")+value)
	}
	return opening + strings.Join(texts, separator) + closing, nil
}
