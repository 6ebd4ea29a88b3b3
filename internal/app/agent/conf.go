package agent

import (
	"fmt"
	"strings"
)

// parseConf gives the settings of a puppet.conf that an agent obeys: those of [agent] over those of [main].
func parseConf(file, text string) (map[string]string, error) {
	sections := map[string]map[string]string{"main": {}, "agent": {}}
	section := "main"
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		name, value, isSetting := strings.Cut(line, "=")
		switch {
		case line == "", line[0] == '#', line[0] == ';':
		case line[0] == '[' && strings.HasSuffix(line, "]"):
			section = strings.TrimSpace(strings.Trim(line, "[]"))
		case !isSetting:
			return nil, fmt.Errorf("%s, line %d: %.40q is neither a [section] nor a setting", file, i+1, line)
		case sections[section] != nil:
			sections[section][strings.TrimSpace(name)] = plainValue(value)
		}
	}
	for name, value := range sections["agent"] {
		sections["main"][name] = value
	}
	return sections["main"], nil
}

// plainValue takes off the quotes, and the {owner = …, mode = …} that may follow a path.
func plainValue(value string) string {
	value = strings.TrimSpace(value)
	if open := strings.LastIndex(value, "{"); open > 0 && strings.HasSuffix(value, "}") && strings.Contains(value[open:], "=") {
		value = strings.TrimSpace(value[:open])
	}
	return strings.Trim(value, `"'`)
}
