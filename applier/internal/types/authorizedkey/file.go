package authorizedkey

import (
	"context"
	"fmt"
	"strings"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/types/sshkey"
	"example.com/pullet/internal/puppet/pcore"
)

var format = &entries.Format{Parse: parse, Render: render}

// Names lists the keys of a file by the titles that resources have for them.
func Names(ctx context.Context, h *host.Host, path string) ([]string, error) {
	t, err := format.Read(ctx, h, path)
	if err != nil {
		return nil, err
	}
	var names []string
	for r := range t.Entries() {
		names = append(names, r.Key)
	}
	return names, nil
}

// algorithm is sshkey.Algorithm with certificates too.
func algorithm(name string) (string, bool) {
	if base, ok := strings.CutSuffix(name, "-cert-v01@openssh.com"); ok {
		full, known := sshkey.Algorithm(base)
		return name, known && full == base
	}
	return sshkey.Algorithm(name)
}

func parse(target string, lines []string) []entries.Record {
	records := entries.EachLine(parseLine)(target, lines)
	unnamed := 0
	for i, r := range records {
		if r.Attrs != nil && r.Key == "" {
			unnamed++
			records[i].Key = fmt.Sprintf("%s:unnamed-%d", target, unnamed)
		}
	}
	return records
}

// parseLine reads "[options] type key [comment]" as sshd does, so a quoted option or a comment may hold anything.
func parseLine(line string) (entries.Record, bool) {
	rest := strings.TrimLeft(strings.TrimRight(line, "\r"), entries.Spaces)
	attrs := entries.Attrs{}
	isType := func(text string) bool {
		word, _ := entries.CutField(text)
		full, known := algorithm(word)
		return known && full == word
	}
	if !isType(rest) {
		var options []string
		options, rest = cutOptions(rest)
		if !isType(rest) {
			return entries.Record{}, false
		}
		attrs["options"] = pcore.Strings(options)
	}
	kind, rest := entries.CutField(rest)
	key, name := entries.CutField(rest)
	attrs["type"], attrs["key"], attrs["name"] = pcore.String(kind), pcore.String(key), pcore.String(name)
	return entries.Record{Key: name, Attrs: attrs}, key != ""
}

// cutOptions splits at the commas outside quotes, up to the first such white space.
func cutOptions(line string) (options []string, rest string) {
	start, quoted := 0, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && strings.HasPrefix(line[i+1:], `"`):
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ',':
			options = append(options, line[start:i])
			start = i + 1
		case c == ' ' || c == '\t':
			return append(options, line[start:i]), strings.TrimLeft(line[i:], entries.Spaces)
		}
	}
	return nil, ""
}

func render(r entries.Record) (string, error) {
	line := r.Attrs.Text("type", "") + " " + r.Attrs.Text("key", "") + " " + r.Attrs.Text("name", "")
	if options := r.Attrs.Text("options", ","); options != "" {
		line = options + " " + line
	}
	return line, r.Attrs.Require("type", "key")
}
