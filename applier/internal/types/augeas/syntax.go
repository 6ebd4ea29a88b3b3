package augeas

import (
	"errors"
	"fmt"
	"strings"
)

// blanks are what separates the words of a command.
const blanks = " \t\r\n\f\v"

// command is a line of changes or onlyif. Puppet reads these itself, and not quite as augtool would.
type command struct {
	name      string
	arguments []string
}

// argumentKind says how an argument is read.
type argumentKind uint8

const (
	pathArgument argumentKind = iota
	wordArgument
	comparatorArgument
	numberArgument
	restArgument
)

func signature(name string) []argumentKind {
	switch name {
	case "rm", "remove", "clear", "touch":
		return []argumentKind{pathArgument}
	case "set", "clearm", "rename":
		return []argumentKind{pathArgument, wordArgument}
	case "setm":
		return []argumentKind{pathArgument, wordArgument, wordArgument}
	case "mv", "move":
		return []argumentKind{pathArgument, pathArgument}
	case "ins", "insert":
		return []argumentKind{wordArgument, wordArgument, pathArgument}
	case "defvar":
		return []argumentKind{wordArgument, pathArgument}
	case "defnode":
		return []argumentKind{wordArgument, pathArgument, wordArgument}
	case "get":
		return []argumentKind{pathArgument, comparatorArgument, wordArgument}
	case "match", "values":
		return []argumentKind{pathArgument, restArgument}
	case "size":
		return []argumentKind{comparatorArgument, numberArgument}
	case "include", "not_include":
		return []argumentKind{wordArgument}
	case "==", "!=":
		return []argumentKind{restArgument}
	}
	return nil
}

// parseCommands reads a command from each line that is not blank. It puts context before each relative path.
func parseCommands(lines []string, context string) (commands []command, err error) {
	if context != "" && !strings.HasSuffix(context, "/") {
		context += "/"
	}
	for _, line := range lines {
		line = strings.Trim(line, blanks+"\x00")
		if line == "" {
			continue
		}
		if strings.Contains(line, "\x00") {
			return nil, errors.New("string contains null byte")
		}
		c, err := (&scanner{rest: line, context: context}).command()
		if err != nil {
			return nil, err
		}
		commands = append(commands, c)
	}
	return commands, nil
}

type scanner struct{ rest, context string }

func (s *scanner) takeOneOf(tokens ...string) string {
	for _, token := range tokens {
		if rest, ok := strings.CutPrefix(s.rest, token); ok {
			s.rest = rest
			return token
		}
	}
	return ""
}

func (s *scanner) takeLength(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}

func (s *scanner) takeAll(characters string) string {
	return s.takeLength(len(s.rest) - len(strings.TrimLeft(s.rest, characters)))
}

const digits = "0123456789"

// command ignores whatever follows the last argument, as Puppet does.
func (s *scanner) command() (c command, err error) {
	c.name = s.takeOneOf("==", "!=")
	if c.name == "" {
		c.name = s.takeAll("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" + digits)
	}
	kinds := signature(c.name)
	if kinds == nil {
		return c, fmt.Errorf("Unknown command %s", c.name)
	}
	for i, kind := range kinds {
		s.takeAll(blanks)
		var argument string
		switch kind {
		case pathArgument:
			argument, err = s.path()
		case wordArgument:
			if s.rest == "" {
				err = fmt.Errorf("missing string argument %d for %s", i+1, c.name)
			}
			argument = s.word()
		case comparatorArgument:
			argument = s.takeOneOf("==", "!=", "=~", "<=", ">=", "<", ">")
			if argument == "" {
				err = fmt.Errorf("invalid comparator for command %s", c.name)
			}
		case numberArgument:
			argument = s.takeAll(digits)
		case restArgument:
			argument = s.takeLength(len(s.rest))
		}
		if err != nil {
			return c, err
		}
		c.arguments = append(c.arguments, argument)
	}
	return c, nil
}

// path reads up to a blank that is outside brackets and quotes.
func (s *scanner) path() (string, error) {
	end, brackets, inSingle, inDouble := 0, 0, false, false
	for ; end < len(s.rest); end++ {
		b := s.rest[end]
		if brackets == 0 && !inSingle && !inDouble && strings.IndexByte(blanks, b) >= 0 {
			break
		}
		switch b {
		case '\\':
			end++
		case '[':
			brackets++
		case ']':
			brackets--
		case '\'':
			inSingle = !inSingle
		case '"':
			inDouble = !inDouble
		}
		if brackets < 0 {
			return "", errors.New("unmatched [")
		}
	}
	path := s.takeLength(min(end, len(s.rest)))
	if startsWithQuote(path) {
		path = path[1:max(len(path)-1, 1)]
	}
	path = strings.TrimSuffix(path, "/")
	if strings.HasPrefix(path, "/") || strings.HasPrefix(path, "$") {
		return path, nil
	}
	return s.context + path, nil
}

func startsWithQuote(text string) bool { return text != "" && (text[0] == '\'' || text[0] == '"') }

// word reads up to a blank, or a quoted string. Only a backslash before the string's own quote is dropped.
func (s *scanner) word() string {
	if !startsWithQuote(s.rest) {
		if end := strings.IndexAny(s.rest, blanks); end >= 0 {
			return s.takeLength(end)
		}
		return s.takeLength(len(s.rest))
	}
	quote := s.takeLength(1)
	end := 0
	for end < len(s.rest) && s.rest[end] != quote[0] {
		if s.rest[end] == '\\' {
			escapesNothing := end+1 == len(s.rest) || s.rest[end+1] == '\n'
			if escapesNothing {
				break
			}
			end++
		}
		end++
	}
	word := s.takeLength(end)
	s.takeLength(min(1, len(s.rest)))
	return strings.ReplaceAll(word, `\`+quote, quote)
}
