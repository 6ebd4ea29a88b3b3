// Package logging draws log entries: as Puppet does on a console, as JSON lines, or for the journal.
package logging

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
)

// Format is a way of drawing entries.
type Format int

// The formats.
const (
	Console Format = iota
	JSON
	Journal // each line under a syslog priority, as systemd reads it
)

// Printer writes entries. It is safe for concurrent use.
type Printer struct {
	Out, Err io.Writer // warnings and worse go to Err
	Format   Format
	Level    diag.Level
	Style    Style
	Detail   bool // draw source lines, notes and hints
	Mask     *mask.Set

	mu sync.Mutex
}

var (
	labels     = [...]string{"Debug", "Info", "Notice", "Warning", "Error", "Alert", "Emergency", "Critical"}
	priorities = [...]int{7, 6, 5, 4, 3, 1, 0, 2}
)

// Text gives an entry's message with its position, without level or source.
func Text(e diag.Entry) string {
	if e.At.Known() {
		return e.Message + " " + e.At.String()
	}
	return e.Message
}

// Log is a diag.Log.
func (p *Printer) Log(e diag.Entry) {
	if e.Level < p.Level {
		return
	}
	text, source := p.Mask.Hide(Text(e)), p.Mask.Hide(e.Source)
	var b strings.Builder
	switch p.Format {
	case JSON:
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(struct { // strings always encode
			Level   string `json:"level"`
			Message string `json:"message"`
			Source  string `json:"source,omitempty"`
			Code    string `json:"code,omitempty"`
		}{e.Level.String(), text, source, e.Code})
		b.WriteString(escapeControls(line.String()))
	case Journal:
		for line := range strings.Lines(Clean(prefixed(source, text))) {
			fmt.Fprintf(&b, "<%d>%s\n", priorities[e.Level], strings.TrimSuffix(line, "\n"))
		}
	case Console:
		line := Clean(labels[e.Level] + ": " + prefixed(source, text))
		b.WriteString(p.Style.level(e.Level, line) + "\n")
		if p.Detail {
			b.WriteString(p.Mask.Hide(p.details(e)))
		}
	}
	w := p.Out
	if e.Level >= diag.Warning {
		w = p.Err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_, _ = io.WriteString(w, b.String()) // a lost log line must not stop a run
}

func (p *Printer) details(e diag.Entry) string {
	if e.Detail != nil {
		return Details(e.Detail, p.Style)
	}
	if e.Level >= diag.Warning {
		return Details(&diag.Error{At: e.At}, p.Style)
	}
	return ""
}

func prefixed(source, text string) string {
	if source == "" {
		return text
	}
	return source + ": " + text
}

// escapeControls escapes, in JSON, the control characters that JSON itself lets through.
func escapeControls(encoded string) string {
	var b strings.Builder
	for _, r := range encoded {
		if steers(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// steers reports whether a character moves a terminal's cursor, or reverses the text after it.
func steers(r rune) bool {
	reorders := '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
	return reorders || unicode.IsControl(r) && r != '\n' && r != '\t'
}

// Clean replaces control characters, so that text from a manifest, a command or
// a peer cannot steer a terminal.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case steers(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
