package syntax

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
)

// CheckText checks the text of a heredoc against the syntax that it names, such as
// "json" or "myapp+json". A syntax that has no checker passes.
func CheckText(syntax, text string) error {
	if syntax == "" {
		return nil
	}
	segments := strings.Split(strings.ToLower(syntax), "+")
	if slices.Contains(segments[:len(segments)-1], "") {
		return fmt.Errorf("Heredoc syntax specification has empty segment between '+' : '%s'", syntax)
	}
	var checker string
	var err error
	switch segments[len(segments)-1] {
	case "json":
		checker, err = "JSON syntax checker: Cannot parse invalid JSON string.", json.Unmarshal(withoutComments(text), new(json.RawMessage))
	case "base64":
		checker = "Base64 syntax checker: Cannot parse invalid Base64 string -"
		_, err = base64.StdEncoding.Strict().DecodeString(strings.Join(strings.Fields(text), ""))
	case "pp":
		checker, err = "PP syntax checker:", checkNested(Parse, text)
	case "epp":
		checker, err = "EPP syntax checker:", checkNested(ParseTemplate, text)
	}
	if err != nil {
		return fmt.Errorf("Invalid produced text having syntax: '%s'. %s \"%w\"", syntax, checker, err)
	}
	return nil
}

// withoutComments blanks the comments that Ruby allows in JSON.
func withoutComments(text string) []byte {
	out := make([]byte, 0, len(text))
	for i, inString := 0, false; i < len(text); i++ {
		c, end := text[i], ""
		switch {
		case inString && c == '\\' && i+1 < len(text):
			out, c = append(out, c), text[i+1]
			i++
		case c == '"':
			inString = !inString
		case !inString && strings.HasPrefix(text[i:], "/*"):
			end = "*/"
		case !inString && strings.HasPrefix(text[i:], "//"):
			end = "\n"
		}
		if end != "" {
			length := strings.Index(text[i+2:], end)
			if length < 0 {
				return append(out, text[i:]...)
			}
			c, i = ' ', i+1+length+len(end)
		}
		out = append(out, c)
	}
	return out
}

// checkNested parses code inside a heredoc. That code may hold more of the same, each level
// read once more than the last, so the levels are bounded.
func checkNested(parse func(*diag.Source) (*File, error), text string) error {
	const most = 100
	if strings.Count(text, "@(") > most {
		return fmt.Errorf("it holds more than %d heredocs", most)
	}
	if _, err := parse(&diag.Source{Text: text}); err != nil {
		return errors.New(err.Error()) // its position is not one in the file
	}
	return nil
}
