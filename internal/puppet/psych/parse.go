package psych

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/pullet/internal/diag"
)

// parse returns the roots of the first documents, up to the most that are wanted.
func parse(src *diag.Source, most int) ([]*yaml.Node, error) {
	roots, err := parseText(src.Text, most)
	if err == nil {
		return roots, nil
	}
	text, changed := disguise(src.Text)
	if changed {
		roots, err = parseText(text, most)
		if err == nil {
			for _, root := range roots {
				reveal(root)
			}
			return roots, nil
		}
	}
	return nil, syntaxError(src, text, most, err)
}

func parseText(text string, most int) (roots []*yaml.Node, err error) {
	defer func() {
		if r := recover(); r != nil { // the library asserts things about comments that odd input breaks
			err = fmt.Errorf("yaml: %v", r)
		}
	}()
	for decoder := yaml.NewDecoder(strings.NewReader(text)); len(roots) < most; {
		var doc yaml.Node
		err = decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || len(doc.Content) == 0 {
			return roots, err
		}
		roots = append(roots, doc.Content[0])
	}
	return roots, nil
}

// The noncharacters that stand in for '?' and '\' while the library reads.
const (
	question  = "\ufdd0"
	backslash = "\ufdd1"
)

// disguise rewrites what Psych accepts and the library refuses: a question mark inside
// a plain scalar in a flow collection, as in [http://host/?q], the escape \/, and a version 1.2 directive.
func disguise(text string) (string, bool) {
	if strings.ContainsAny(text, question+backslash) {
		return text, false
	}
	var out strings.Builder
	escaping := false
	for i := range len(text) {
		switch escaping = text[i] == '\\' && !escaping; {
		case text[i] == '?' && i > 0 && !strings.Contains(" \t\r\n[{,", text[i-1:i]):
			out.WriteString(question)
		case escaping && strings.HasPrefix(text[i+1:], "/"):
			out.WriteString(backslash)
		default:
			out.WriteByte(text[i])
		}
	}
	changed := out.String()
	if head, _, ok := strings.Cut(changed, "\n---"); ok {
		changed = strings.Replace(head, "%YAML 1.2", "%YAML 1.1", 1) + changed[len(head):]
	}
	return changed, changed != text
}

func reveal(n *yaml.Node) {
	if n == nil {
		return
	}
	escape := `\`
	if n.Style&yaml.DoubleQuotedStyle != 0 {
		escape = ""
	}
	n.Value = strings.ReplaceAll(strings.ReplaceAll(n.Value, question, "?"), backslash, escape)
	for _, child := range n.Content {
		reveal(child)
	}
}

// problemOf splits the library's message into its line, if any, and its problem.
func problemOf(err error) (int, string) {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(problem, "line "); ok {
		number, rest, _ := strings.Cut(rest, ": ")
		line, _ := strconv.Atoi(number)
		return line, rest
	}
	return 0, problem
}

// syntaxError words a failure as Psych does, and finds the line that is at fault.
func syntaxError(src *diag.Source, text string, most int, cause error) error {
	line, problem := problemOf(cause)
	message, hint := problem, ""
	switch problem {
	case "did not find expected key":
		message += " while parsing a block mapping"
		line, hint = firstFailingLine(text, problem, most), "Check the indentation and the quotes here."
	case "did not find expected '-' indicator":
		message += " while parsing a block collection"
		line, hint = firstFailingLine(text, problem, most), "Check the indentation and the quotes here."
	case "did not find expected ',' or ']'":
		message += " while parsing a flow sequence"
		line++
	case "did not find expected ',' or '}'":
		message += " while parsing a flow mapping"
		line++
	case "did not find expected node content", "found undefined tag handle":
		message += " while parsing a node"
		line++
	case "did not find expected <document start>":
		line++
	case "found character that cannot start any token":
		message += " while scanning for the next token"
		hint = "Quote a value that starts with %, @ or `."
	case "could not find expected ':'":
		message += " while scanning a simple key"
	case "found unexpected end of stream", "found unexpected document indicator":
		message += " while scanning a quoted scalar"
	case "found unknown escape character", "did not find expected hexdecimal number":
		message += " while parsing a quoted scalar"
		hint = "In single quotes a backslash is only a backslash."
	case "found a tab character that violates indentation":
		message += " while scanning a plain scalar"
		line = firstFailingLine(text, problem, most)
	case "did not find expected alphabetic or numeric character":
		message += " while scanning an alias or anchor"
		hint = "Quote a value that starts with * or &."
	case "mapping values are not allowed in this context":
		line, hint = firstFailingLine(text, problem, most), "Check the indentation, or quote a value that holds ': '."
	case "control characters are not allowed":
		line = firstFailingLine(text, problem, most)
	default:
		if name, ok := strings.CutPrefix(problem, "unknown anchor '"); ok {
			message = "An alias referenced an unknown anchor: " + strings.TrimSuffix(name, "' referenced")
			line, hint = firstFailingLine(text, problem, most), "Quote a value that starts with *."
		} else if strings.HasPrefix(problem, "exceeded max depth") {
			message = tooDeep
		}
	}
	line = max(line, 1)
	if shown, _ := src.Line(line); strings.HasPrefix(strings.TrimLeft(shown, " -"), "\t") || shown != "" && strings.Trim(shown, " \t") == "" {
		hint = "Indent with spaces."
		if !strings.Contains(message, "tab") {
			message += ": YAML allows no tab in indentation"
		}
	}
	if shown, _ := src.Line(line); strings.HasPrefix(shown, "```") {
		message += ": a Markdown fence is not YAML"
	}
	for n := max(line-1, 1); n <= line; n++ {
		if shown, _ := src.Line(n); strings.Contains(shown, "\u00a0") {
			message += fmt.Sprintf(": line %d has a no-break space, which YAML takes for text", n)
			break
		}
	}
	return &diag.Error{Message: message, At: diag.Pos{Src: src, Line: int32(line)}, Hint: hint}
}

// firstFailingLine finds how many lines it takes to meet the problem, since the
// library gives only the start of the collection that it was reading.
func firstFailingLine(text, problem string, most int) int {
	var ends []int
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := parseText(text[:ends[i]], most)
		if err == nil {
			return false
		}
		_, met := problemOf(err)
		return met == problem
	})
}
