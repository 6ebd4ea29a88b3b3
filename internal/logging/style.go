package logging

import "example.com/pullet/internal/diag"

// Style colours text, or leaves it alone when false.
type Style bool

func (s Style) paint(code, text string) string {
	if !s || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold marks a heading.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Dim marks what matters least.
func (s Style) Dim(text string) string { return s.paint("2", text) }

// Red marks a failure or a removal.
func (s Style) Red(text string) string { return s.paint("31", text) }

// Green marks health or an addition.
func (s Style) Green(text string) string { return s.paint("32", text) }

// Yellow marks a warning or a change.
func (s Style) Yellow(text string) string { return s.paint("33", text) }

// Cyan marks a place or a hint.
func (s Style) Cyan(text string) string { return s.paint("36", text) }

// State colours the name of a host's state.
func (s Style) State(state string) string {
	switch state {
	case "ok":
		return s.Green(state)
	case "failed":
		return s.Red(state)
	}
	return s.Yellow(state)
}

func (s Style) level(level diag.Level, text string) string {
	switch level {
	case diag.Debug:
		return s.Cyan(text)
	case diag.Info:
		return s.Green(text)
	case diag.Notice:
		return text
	case diag.Warning:
		return s.Yellow(text)
	}
	return s.Red(text)
}
