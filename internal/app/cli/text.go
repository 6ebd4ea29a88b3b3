package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"example.com/pullet/internal/logging"
)

// width is how many columns text may fill. Off a terminal nothing is wrapped, so that grep finds a whole message.
func (a *app) width() int {
	if columns, _ := strconv.Atoi(os.Getenv("COLUMNS")); columns >= 40 {
		return columns
	}
	if f, ok := a.stdout.(*os.File); ok {
		if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns >= 40 {
			return columns
		}
	}
	return 1 << 30
}

// wrap breaks untrusted text at spaces, to follow a label that is indent wide.
func (a *app) wrap(text string, indent int) string {
	var lines []string
	room := a.width() - indent
	for paragraph := range strings.SplitSeq(logging.Clean(text), "\n") {
		line := ""
		for i, word := range strings.Split(paragraph, " ") {
			switch {
			case i == 0:
				line = word
			case utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > room:
				lines, line = append(lines, line), word
			default:
				line += " " + word
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}

// field prints one labelled row of a description, unless its text is empty.
func (a *app) field(label, text string) {
	const indent = 12
	if text != "" {
		a.printf("  %s%s\n", a.style(a.stdout).Dim(fmt.Sprintf("%-*s", indent-2, label)), a.wrap(text, indent))
	}
}

// roughly gives a length of time in its largest unit: "45s", "12m", "3h", "9d".
func roughly(d time.Duration) string {
	d = max(d, 0)
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0fs", d.Seconds())
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0fm", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	}
	return fmt.Sprintf("%.0fd", d.Hours()/24)
}

func ago(t time.Time) string { return roughly(time.Since(t)) + " ago" }

func shortCommit(commit string) string { return logging.Clean(fmt.Sprintf("%.8s", commit)) }

// count gives "1 host" or "2 hosts".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
