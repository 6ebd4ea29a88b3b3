// Package mailalias is the mailalias type: a line of /etc/aliases.
package mailalias

import (
	"errors"
	"path/filepath"
	"strings"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the mailalias type.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"aliases"}, List: format.List, Listed: []string{format.Default}}
}

var format = &entries.Format{Default: "/etc/aliases", Mode: 0o600, Parse: parse, Render: render}

func declare(d *resource.Decl) resource.Resource {
	e := entries.New(format, d, d.Name())
	e.Forbid("name", d.Name(), ":")
	if recipients := d.Strings("recipient"); len(recipients) > 0 {
		for _, recipient := range recipients {
			e.Forbid("recipient", recipient, "")
		}
		e.Wants = append(e.Wants, entries.Want{Name: "recipient", Value: pcore.Strings(recipients), Replaces: "file"})
	}
	if file, ok := e.WantText("file", ""); ok {
		e.Wants[len(e.Wants)-1].Replaces = "recipient"
		if !filepath.IsAbs(file) {
			d.Failf("file", "File paths must be fully qualified, not '%s'", file)
		} else if d.Has("recipient") {
			d.Failf("", "You cannot specify both a recipient and a file")
		}
	}
	return e
}

// parse keeps an alias that goes on over indented lines as it is written.
func parse(target string, lines []string) []entries.Record {
	var joined []string
	for i := 0; i < len(lines); {
		end := i + 1
		for strings.Contains(lines[i], ":") && lines[i][0] != '#' && end < len(lines) && continues(lines[end]) {
			end++
		}
		joined, i = append(joined, strings.Join(lines[i:end], "\n")), end
	}
	return entries.EachLine(parseAlias)(target, joined)
}

func continues(line string) bool {
	bare := strings.TrimLeft(line, entries.Spaces)
	return bare != "" && bare != line && bare[0] != '#' && !strings.Contains(line, ":")
}

func parseAlias(line string) (entries.Record, bool) {
	name, rest, _ := strings.Cut(line, ":")
	r := entries.Record{Key: strings.Trim(name, entries.Spaces), Attrs: entries.Attrs{}}
	if strings.Contains(line, "\n") {
		r.Text = line
	}
	rest = strings.Trim(rest, entries.Spaces)
	if file, ok := strings.CutPrefix(rest, ":include:"); ok {
		r.Attrs["file"] = pcore.String(strings.Trim(file, entries.Spaces))
		return r, true
	}
	var recipients pcore.Array
	start, quoted := 0, false
	for i := 0; i <= len(rest); i++ {
		switch {
		case i == len(rest) || rest[i] == ',' && !quoted:
			if text := unquote(strings.Trim(rest[start:i], entries.Spaces)); text != "" {
				recipients = append(recipients, pcore.String(text))
			}
			start = i + 1
		case rest[i] == '"':
			quoted = !quoted
		}
	}
	r.Attrs["recipient"] = recipients
	if quoted || strings.Contains(r.Attrs.Text("recipient", ""), `"`) {
		r.Text = line // quoting it again would change its meaning
	}
	return r, len(recipients) > 0
}

func unquote(text string) string {
	if text != "" && strings.ContainsAny(text[:1], `'"`) {
		text = text[1:]
	}
	if text != "" && strings.ContainsAny(text[len(text)-1:], `'"`) {
		text = text[:len(text)-1]
	}
	return text
}

func render(r entries.Record) (string, error) {
	if r.Attrs["file"] != nil {
		return r.Key + ": :include: " + r.Attrs.Text("file", ""), nil
	}
	recipients := r.Attrs.List("recipient")
	if len(recipients) == 0 {
		return "", errors.New("an alias needs a recipient or a file")
	}
	for i, recipient := range recipients {
		if strings.Trim(strings.ToLower(recipient), "abcdefghijklmnopqrstuvwxyz0123456789-+_@.") != "" {
			recipients[i] = `"` + recipient + `"`
		}
	}
	return r.Key + ": " + strings.Join(recipients, ","), nil
}
