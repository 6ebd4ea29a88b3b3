package pcore

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/pullet/internal/ruby/rbfmt"
)

const numberLetters = "dxXobBeEfgGaA"

// as runs the format through sprintf with another letter.
func (f *format) as(letter byte, v Value) (string, error) {
	return Sprintf("%"+f.flags+f.size+string(letter), v)
}

// fit pads and cuts a text, and takes no notice of the other flags.
func (f *format) fit(text string) (string, error) {
	if strings.Contains(f.flags, "-") {
		return Sprintf("%-"+f.size+"s", String(text))
	}
	return Sprintf("%"+f.size+"s", String(text))
}

// either gives the text for a format without the flag #, or the one for a format with it.
func (f *format) either(plain, alternative string) string {
	if f.alternative() {
		return alternative
	}
	return plain
}

func (f *format) quoted(text string) string { return f.either(text, `"`+text+`"`) }

func (f *format) scalar(v Value) (string, error) {
	letters := "sp"
	if i := slices.Index([]string{"Undef", "Default", "Boolean", "Integer", "Float", "String", "Binary"}, v.TypeName()); i >= 0 {
		letters = [...]string{"nu" + numberLetters + "vVsp", "dDsp", "tTyY" + numberLetters + "sp",
			numberLetters + "spc", numberLetters + "sp", "cCudspt", "bButTsp"}[i]
	} else if !is[*Regexp](v) && !is[Type](v) && !is[*URI](v) {
		return f.as(f.letter, v)
	}
	if err := f.check(v.TypeName(), letters); err != nil {
		return "", err
	}
	switch v := v.(type) {
	case undef:
		return f.fit(f.undef())
	case defaultValue:
		if f.letter == 'D' {
			return f.fit(f.quoted("Default"))
		}
		return f.fit(f.quoted("default"))
	case Boolean:
		return f.boolean(v)
	case Integer, Float:
		return f.number(v)
	case String:
		return f.string(string(v))
	case Binary:
		return f.binary(v)
	}
	text := ToString(v)
	if re, ok := v.(*Regexp); ok && f.letter == 's' {
		text = re.Pattern()
	}
	if f.letter == 'p' && is[*URI](v) {
		text = "URI(" + Quote(text) + ")"
	} else if f.letter == 'p' {
		text = Inspect(v)
	} else if is[Type](v) {
		text = f.quoted(text)
	} else {
		text = f.either(text, Quote(text))
	}
	return f.as('s', String(text))
}

func (f *format) undef() string {
	switch f.letter {
	case 'n':
		return f.either("nil", "null")
	case 'u':
		return f.either("undef", "undefined")
	case 'v':
		return "n/a"
	case 'V':
		return "N/A"
	case 's':
		return f.quoted("")
	case 'p':
		return f.quoted("undef")
	}
	return "NaN"
}

func (f *format) boolean(b Boolean) (string, error) {
	n, _ := toInteger(b, Default)
	if i := strings.IndexByte("tTyY", f.letter); i >= 0 {
		word := [...][2]string{{"false", "true"}, {"False", "True"}, {"no", "yes"}, {"No", "Yes"}}[i][n.(Integer)]
		return f.fit(f.either(word, word[:1]))
	}
	if f.letter == 's' || f.letter == 'p' {
		return f.fit(b.String())
	}
	return f.number(n)
}

func (f *format) number(n Value) (string, error) {
	switch f.letter {
	case 's':
		return f.as('s', String(f.quoted(ToString(n))))
	case 'c':
		character, err := Sprintf("%c", n)
		if err != nil {
			return "", err
		}
		return f.as('s', String(f.quoted(character)))
	}
	return f.as(f.letter, n)
}

func (f *format) string(text string) (string, error) {
	switch f.letter {
	case 's':
		return f.as('s', String(text))
	case 'p':
		return f.fit(f.either(Quote(text), doubleQuote(text)))
	case 'c':
		text = rbfmt.Capitalize(text)
	case 'C':
		text = strings.Join(mapSlice(strings.Split(strings.TrimSuffix(text, "::"), "::"), rbfmt.Capitalize), "::")
	case 'u':
		text = rbfmt.Upcase(text)
	case 'd':
		text = rbfmt.Downcase(text)
	case 't':
		text = rbfmt.Strip(text)
	}
	return f.fit(f.either(text, Quote(text)))
}

// inspectBytes is Ruby's inspect for a String that has no encoding.
func inspectBytes(bytes string) string {
	var b strings.Builder
	for _, c := range []byte(bytes) {
		if text := rbfmt.Inspect(string(rune(c))); c < utf8.RuneSelf && !strings.Contains(text, `\u`) {
			b.WriteString(text[1 : len(text)-1])
		} else {
			fmt.Fprintf(&b, `\x%02X`, c)
		}
	}
	return `"` + b.String() + `"`
}

func (f *format) binary(b Binary) (string, error) {
	text := b.String()
	switch f.letter {
	case 'p':
		text, err := f.fit(text)
		return `Binary("` + text + `")`, err
	case 's':
		text = string(b)
		if !utf8.ValidString(text) && !f.alternative() {
			return "", errors.New("the Binary is not text: cannot convert it from ASCII-8BIT to UTF-8")
		}
	case 'b':
		const lineLength = 60
		var lines strings.Builder
		for line := range slices.Chunk([]byte(text), lineLength) {
			lines.Write(append(line, '\n'))
		}
		text = lines.String()
	case 'u':
		text = base64.URLEncoding.EncodeToString([]byte(b))
	case 't':
		text = "Binary"
	case 'T':
		text = "BINARY"
	}
	return f.fit(f.either(text, inspectBytes(text)))
}
