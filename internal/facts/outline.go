package facts

import (
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/sys/stamp"
)

// outline is what the text of one Ruby file shows. It outlives that text, so its strings are copies.
type outline struct {
	names    []string
	prefixes []string // see script
	requires []requirement
}

type requirement struct {
	name     string
	relative bool
}

// outlines spares a daemon the reading of every file of facts on every run.
var outlines stamp.ByPath[outline]

func outlineOf(path string) (outline, error) {
	info, err := stamp.At(path)
	if err != nil {
		return outline{}, err
	}
	return outlines.Get(path, info, func() (outline, error) { return readOutline(path) })
}

func readOutline(path string) (o outline, err error) {
	src, err := psych.ReadFile(path)
	if err != nil {
		return o, err
	}
	for line := range strings.Lines(src.Text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") && !strings.Contains(line, "#{") {
			continue
		}
		o.scanCalls(line)
		for _, verb := range []string{"require_relative", "require", "load", "eval"} {
			for rest := range wordsAfter(line, verb) {
				o.scanRequire(verb, rest)
			}
		}
	}
	return o, nil
}

// wordsAfter yields the rest of line after each place where it has word, other than as a method or a flag.
func wordsAfter(line, word string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for at := 0; ; {
			i := strings.Index(line[at:], word)
			if i < 0 {
				return
			}
			before, rest := line[:at+i], line[at+i+len(word):]
			at += i + len(word)
			joined := before != "" && strings.Contains(wordCharacters+".-", before[len(before)-1:]) && !strings.HasSuffix(before, "Kernel.")
			if !joined && leading(rest, wordCharacters) == "" && !yield(rest) {
				return
			}
		}
	}
}

func (o *outline) scanCalls(line string) {
	for rest := range wordsAfter(line, "Facter") {
		call, isCall := strings.CutPrefix(rest, ".")
		if !isCall {
			call, isCall = strings.CutPrefix(rest, "::")
		}
		switch method := leading(call, wordCharacters); {
		case strings.HasPrefix(rest, "["):
		case isCall && (method == "add" || method == "define_fact"):
			if name, whole := literalName(call[len(method):]); whole {
				o.names = append(o.names, strings.Clone(strings.ToLower(name)))
			} else {
				o.prefixes = append(o.prefixes, strings.Clone(strings.ToLower(name)))
			}
		case isCall && method != "" && method[0] >= 'A' && method[0] <= 'Z':
		case isCall && slices.Contains([]string{"value", "fact", "version", "debug", "debugonce", "warn", "warnonce", "log_exception"}, method):
		default: // passed on, reopened or sent to
			o.prefixes = append(o.prefixes, "")
		}
	}
}

// literalName reads the first argument of a call. If that is not wholly a
// literal, it returns the text that the argument is sure to start with.
func literalName(arguments string) (name string, whole bool) {
	rest, symbol := strings.CutPrefix(strings.TrimLeft(arguments, "( \t"), ":")
	quote := ""
	if rest != "" && (rest[0] == '"' || rest[0] == '\'') {
		quote, rest = rest[:1], rest[1:]
		name = leading(rest, wordCharacters+"-.:/ ")
	} else if symbol {
		name = leading(rest, wordCharacters)
	}
	rest, closed := strings.CutPrefix(rest[len(name):], quote)
	if !closed {
		return name, false
	}
	rest = strings.TrimSpace(rest)
	if name != "" && (rest == "" || strings.ContainsAny(rest[:1], "),{#") || word(rest, 0) == "do") {
		return name, true
	}
	return "", false
}

func (o *outline) scanRequire(verb, arguments string) {
	if arguments == "" || !strings.ContainsAny(arguments[:1], `( '"`) || strings.HasPrefix(arguments, " =") {
		return // a key or a variable
	}
	name, whole := literalName(arguments)
	if !whole || verb == "eval" {
		o.prefixes = append(o.prefixes, "")
		return
	}
	o.requires = append(o.requires, requirement{strings.Clone(name), verb == "require_relative"})
}
