package daemon

import (
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/mask"
)

// entry is a log entry on its way to a client. It is masked first, since only the daemon knows the secrets.
type entry struct {
	Level   string  `json:"level"`
	Source  string  `json:"source,omitempty"`
	Message string  `json:"message"`
	Code    string  `json:"code,omitempty"`
	At      place   `json:"at,omitzero"`
	Notes   []place `json:"notes,omitempty"`
	Chain   []place `json:"chain,omitempty"`
	Hint    string  `json:"hint,omitempty"`
}

// place is a position, with the one line of source that a terminal shows.
type place struct {
	Note   string `json:"note,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int32  `json:"line,omitempty"`
	Column int32  `json:"column,omitempty"`
	Text   string `json:"text,omitempty"`
}

func pack(e diag.Entry, secrets *mask.Set) *entry {
	packed := &entry{Level: e.Level.String(), Source: secrets.Hide(e.Source), Message: secrets.Hide(logging.Text(e)), Code: e.Code}
	locate := func(n diag.Note) place {
		p := place{Note: secrets.Hide(n.Text), File: n.At.File(), Line: n.At.Line, Column: n.At.Col}
		if n.At.Src != nil {
			line, _ := n.At.Src.Line(int(n.At.Line))
			p.Text = secrets.Hide(line)
		}
		return p
	}
	if d := e.Detail; d != nil {
		packed.At, packed.Hint = locate(diag.Note{At: d.At}), secrets.Hide(d.Hint)
		for _, n := range d.Notes {
			packed.Notes = append(packed.Notes, locate(n))
		}
		for _, n := range d.Chain {
			packed.Chain = append(packed.Chain, locate(n))
		}
	}
	return packed
}

func (e *entry) unpack() diag.Entry {
	level, _ := diag.ParseLevel(e.Level)
	detail := &diag.Error{At: e.At.note().At, Hint: e.Hint}
	for _, p := range e.Notes {
		detail.Notes = append(detail.Notes, p.note())
	}
	for _, p := range e.Chain {
		detail.Chain = append(detail.Chain, p.note())
	}
	return diag.Entry{Level: level, Source: e.Source, Message: e.Message, Code: e.Code, Detail: detail}
}

func (p place) note() diag.Note {
	source := &diag.Source{Path: p.File}
	if p.Text != "" && p.Line > 0 {
		source.Text = strings.Repeat("\n", int(p.Line-1)) + p.Text
	}
	return diag.Note{Text: p.Note, At: diag.Pos{Src: source, Line: p.Line, Col: p.Column}}
}
