package attributes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Conversion is what a checkout does to one file. The zero value leaves it alone.
type Conversion struct {
	crlf     bool
	onlyText bool // text=auto: a file that looks binary, or already has a CR, keeps its line ends
	ident    bool
	encoding string
}

func conversionOf(found map[string]string) Conversion {
	text := found["text"]
	if !slices.Contains([]string{set, unset, "auto", "input"}, text) {
		text = found["crlf"] // its older name
	}
	c := Conversion{ident: found["ident"] == set}
	if text != unset && found["eol"] == "crlf" {
		c.crlf, c.onlyText = true, text == "auto"
	}
	if name := found["working-tree-encoding"]; !strings.HasPrefix(name, " ") && plainName(name) != "UTF8" {
		c.encoding = name
	}
	return c
}

// Apply converts the content of the blob with that hash. Where the encoding
// fails it gives, like git, an error and the rest of the work.
func (c Conversion) Apply(content []byte, hash string) ([]byte, error) {
	if c.ident {
		content = expandIdent(content, hash)
	}
	if c.crlf && (!c.onlyText || isPlainText(content)) {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
		content = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
	}
	if c.encoding == "" || len(content) == 0 {
		return content, nil
	}
	target := encodingNamed(c.encoding)
	if target == nil {
		return withIconv(content, c.encoding)
	}
	encoded, err := target.NewEncoder().Bytes(content)
	if err != nil || !utf8.Valid(content) {
		return content, fmt.Errorf("it cannot be written as %s", c.encoding)
	}
	return encoded, nil
}

// withIconv leaves the encodings that need large tables, such as Shift JIS, to the C library, as git does with all.
func withIconv(content []byte, name string) ([]byte, error) {
	if strings.Contains(name, "/") { // the program would read a file of that name
		return content, fmt.Errorf("%s is not the name of an encoding", name)
	}
	cmd := exec.Command("iconv", "--from-code=UTF-8", "--to-code="+name)
	cmd.Stdin = bytes.NewReader(content)
	encoded, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return content, fmt.Errorf("the encoding %s takes the iconv program, which this host lacks", name)
	case err != nil:
		return content, fmt.Errorf("it cannot be written as %s", name)
	}
	return encoded, nil
}

// ident matches $Id$, and an expanded one unless it has several words, as another system's has.
var ident = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$Id(:[^$\n]?[^$ \n]* ?)?\$`) })

func expandIdent(content []byte, hash string) []byte {
	return ident().ReplaceAllLiteral(content, []byte("$Id: "+hash+" $"))
}

// isPlainText is git's guess: no CR, no NUL, and hardly any other control character.
func isPlainText(content []byte) bool {
	const controlsPer = 128
	printable, control := 0, 0
	for _, c := range bytes.TrimSuffix(content, []byte("\x1a")) { // DOS ends a file so
		switch {
		case c == '\r' || c == 0:
			return false
		case c == '\n':
		case c == 0x7f, c < ' ' && !strings.ContainsRune("\b\t\x1b\f", rune(c)):
			control++
		default:
			printable++
		}
	}
	return printable/controlsPer >= control
}

func plainName(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToUpper(name))
}

// encodingNamed knows iconv's names. Where a name gives no byte order, iconv writes the machine's, after a mark.
func encodingNamed(name string) encoding.Encoding {
	plain := plainName(name)
	switch plain {
	case "UTF16", "UTF16LEBOM":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "UTF16BEBOM":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case "UTF16LE", "UCS2", "UCS2LE":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "UTF16BE", "UCS2BE":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "UTF32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case "UTF32LE":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case "UTF32BE":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	}
	aliases := map[string]string{
		"LATIN1": "ISO88591", "LATIN2": "ISO88592", "LATIN3": "ISO88593", "LATIN4": "ISO88594", "LATIN5": "ISO88599",
		"LATIN6": "ISO885910", "LATIN7": "ISO885913", "LATIN8": "ISO885914", "LATIN9": "ISO885915", "LATIN10": "ISO885916",
	}
	asCodePage := strings.NewReplacer("WINDOWSCODEPAGE", "CP", "WINDOWS", "CP", "IBMCODEPAGE", "CP", "IBM", "CP")
	wanted := asCodePage.Replace(cmp.Or(aliases[plain], plain))
	for _, known := range charmap.All {
		if table, ok := known.(*charmap.Charmap); ok && asCodePage.Replace(plainName(table.String())) == wanted {
			return table
		}
	}
	return nil
}
