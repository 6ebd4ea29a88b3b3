package hiera

import (
	"fmt"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// explainer writes the story of a lookup as an indented outline. A nil one writes nothing.
type explainer struct {
	values, options bool // which searches to show: for keys, for lookup_options
	inOptions       bool
	redact          bool // the key being searched for becomes Sensitive
	depth           int
	out             strings.Builder
}

func (e *explainer) text() string {
	if e == nil {
		return ""
	}
	return e.out.String()
}

func (e *explainer) say(format string, args ...any) {
	if e == nil || e.inOptions && !e.options || !e.inOptions && !e.values {
		return
	}
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		e.out.WriteString(strings.Repeat("  ", e.depth) + line + "\n")
	}
}

// section writes a heading, and returns the function that ends it.
func (e *explainer) section(format string, args ...any) func() {
	e.say(format, args...)
	e.depth++
	return func() { e.depth-- }
}

func (e *explainer) search(name string, sensitive bool) func() {
	end, outer := e.section("Searching for %q", name), e.redact
	e.redact = outer || sensitive
	return func() { end(); e.redact = outer }
}

func (e *explainer) forOptions() func() {
	if e == nil {
		return func() {}
	}
	outer := e.inOptions
	e.inOptions = true
	end := e.section("Searching for %q", optionsKey)
	return func() { end(); e.inOptions = outer }
}

func (e *explainer) layer(l *layer) func() {
	name := l.place
	if l.module != "" {
		name += fmt.Sprintf(" %q", l.module)
	}
	end := e.section("%s Data Provider (hiera configuration version %d)", name, l.config.version)
	if l.config.path != "" {
		e.say("Using configuration %q", l.config.path)
	}
	return end
}

func (e *explainer) location(loc *location) func() {
	if loc.option == "" {
		return func() {}
	}
	label := map[string]string{"path": "Path", "uri": "URI"}[loc.option]
	end := e.section("%s %q", label, loc.value)
	e.say("Original %s: %q", loc.option, loc.original)
	if loc.missing {
		e.say("Path not found")
	}
	return end
}

func (e *explainer) interpolation(subject string) func() {
	return e.section("Interpolation on %s", e.show(pcore.String(subject)))
}

func (e *explainer) found(name string, found hit) {
	switch {
	case e == nil:
	case found.Value == nil:
		e.say("No such key: %q", name)
	case found.At.Known():
		e.say("Found key: %q value: %s %s", name, e.show(found.Value), diag.Pos{Src: found.At.Src, Line: found.At.Line})
	default:
		e.say("Found key: %q value: %s", name, e.show(found.Value))
	}
}

func (e *explainer) merged(how strategy, v pcore.Value) {
	if e != nil {
		e.say("Merged result (%s): %s", how.name, e.show(v))
	}
}

func (e *explainer) show(v pcore.Value) string {
	if e.redact {
		v = pcore.NewSensitive(v)
	}
	if _, secret := v.(pcore.Sensitive); secret {
		return pcore.ToString(v)
	}
	return string(pcore.PrettyJSON(pcore.Redact(v)))
}
