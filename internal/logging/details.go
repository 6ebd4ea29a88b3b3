package logging

import (
	"fmt"
	"strings"

	"example.com/pullet/internal/diag"
)

const (
	excerptWidth = 70
	longestChain = 8
)

// Details draws what a terminal adds under an error: the source line with a
// caret, the other places involved, the chain of includes, and the hint.
func Details(e *diag.Error, style Style) string {
	var b strings.Builder
	excerpt(&b, e.At, style)
	for _, note := range e.Notes {
		fmt.Fprintf(&b, "  %s\n", describe(note, style))
		excerpt(&b, note.At, style)
	}
	for i, note := range e.Chain {
		if i == longestChain {
			fmt.Fprintf(&b, "  and %d more\n", len(e.Chain)-i)
			break
		}
		fmt.Fprintf(&b, "  %s\n", describe(note, style))
	}
	if e.Hint != "" {
		fmt.Fprintf(&b, "  %s\n", style.Bold(Clean(e.Hint)))
	}
	return b.String()
}

func describe(note diag.Note, style Style) string {
	if !note.At.Known() {
		return Clean(note.Text)
	}
	return Clean(note.Text) + ": " + style.Cyan(Clean(note.At.Short()))
}

func excerpt(b *strings.Builder, at diag.Pos, style Style) {
	if at.Src == nil {
		return
	}
	text, ok := at.Src.Line(int(at.Line))
	// A literal secret in the source is not known to the mask when its compile fails.
	if !ok || strings.Contains(text, "Sensitive(") || strings.Contains(text, "Sensitive.new") {
		return
	}
	line, col := []rune(Clean(strings.ReplaceAll(text, "\t", " "))), int(at.Col)
	if cut := col - excerptWidth*3/4; cut > 0 && len(line) > excerptWidth && cut < len(line) {
		line, col = append([]rune("…"), line[cut:]...), col-cut+1
	}
	if len(line) > excerptWidth {
		line = append(line[:excerptWidth-1], '…')
	}
	fmt.Fprintf(b, "%s %s\n", style.Dim(fmt.Sprintf("%6d |", at.Line)), string(line))
	if col > 0 && col <= len(line)+1 {
		fmt.Fprintf(b, "%s %s%s\n", style.Dim("       |"), strings.Repeat(" ", col-1), style.Red("^"))
	}
}
