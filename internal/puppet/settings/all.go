package settings

import (
	_ "embed"
	"encoding/json"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"

	"example.com/pullet/internal/puppet/pcore"
)

//go:embed settings.txt
var definitionsText string

// Definition is one of Puppet's settings.
type Definition struct {
	Name, Section string
	fallback      string // the text of its value, unless Defaults gives one
}

var definitions struct {
	once   sync.Once
	all    []Definition
	byName map[string]Definition
}

// Definitions lists every setting that Puppet has, section by section.
func Definitions() []Definition {
	definitions.once.Do(func() {
		definitions.byName = map[string]Definition{}
		section := ""
		for line := range strings.Lines(definitionsText) {
			line = strings.TrimSpace(line)
			switch {
			case line == "", line[0] == '#':
			case line[0] == '[':
				section = strings.Trim(line, "[]")
			default:
				name, fallback, _ := strings.Cut(line, "=")
				d := Definition{Name: strings.TrimSpace(name), Section: section, fallback: strings.TrimSpace(fallback)}
				definitions.all, definitions.byName[d.Name] = append(definitions.all, d), d
			}
		}
	})
	return definitions.all
}

// Find gives a setting's definition, if Puppet has such a setting.
func Find(name string) (Definition, bool) {
	Definitions()
	d, ok := definitions.byName[name]
	return d, ok
}

// Get gives any of Puppet's settings. Those that s does not hold are seldom read, and follow from those that it does.
func (s Settings) Get(name string) (pcore.Value, bool) {
	if v, ok := s[name]; ok {
		return v, true
	}
	d, ok := Find(name)
	if !ok {
		return pcore.Undef, false
	}
	return valueOf(os.Expand(d.fallback, s.text)), true
}

func (s Settings) text(name string) string {
	if name == "domain" {
		_, domain, _ := strings.Cut(s.text("certname"), ".")
		return domain
	}
	v, _ := s.Get(name)
	return pcore.ToString(v)
}

func valueOf(text string) pcore.Value {
	switch text {
	case "undef":
		return pcore.Undef
	case "true", "false":
		return pcore.Boolean(text == "true")
	case "Infinity":
		return pcore.Float(math.Inf(1))
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return pcore.Integer(n)
	}
	var list []string
	if err := json.Unmarshal([]byte(text), &list); err == nil {
		return pcore.Strings(list)
	}
	return pcore.String(text)
}
