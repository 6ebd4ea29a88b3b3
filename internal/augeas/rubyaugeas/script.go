package rubyaugeas

import (
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/augeas/paths"
	"example.com/pullet/internal/augeas/tree"
	"example.com/pullet/internal/ruby"
)

// defineScripts adds srun, which runs the commands of augtool. It gives how many it ran, or -1, and what they printed.
func defineScripts(t *ruby.Table) {
	t.Def("srun", 1, 1, func(c *ruby.Call) ruby.Value {
		h := handleOf(c)
		sc := &script{session: h.Session}
		count := ruby.Int(0)
		for line := range strings.Lines(text(c, 0)) {
			words := splitWords(strings.TrimSpace(line))
			if len(words) == 0 || strings.HasPrefix(words[0], "#") {
				continue
			}
			if words[0] == "quit" {
				count = -2
				break
			}
			count++
			h.lastError = sc.run(words[0], words[1:])
			if errors.Is(h.lastError, errors.ErrUnsupported) {
				c.Refuse("the Augeas command %s", words[0])
			}
			needLenses(c, h.lastError)
			if h.lastError != nil {
				count = failed
				break
			}
		}
		return ruby.NewArray(count, ruby.Str(sc.out.String()))
	})
}

// splitWords divides a line at blanks that are outside quotes and brackets. Quotes between brackets belong to the path, and stay.
func splitWords(line string) (words []string) {
	var word []byte
	var quote byte
	started, brackets := false, 0
	for i := 0; i < len(line); i++ {
		b := line[i]
		switch {
		case b == '\\' && i+1 < len(line):
			i++
			if known := strings.IndexByte(`nt"'\`, line[i]); known >= 0 {
				word = append(word, "\n\t\"'\\"[known])
			} else {
				word = append(word, b, line[i]) // an escape of the path language
			}
		case quote != 0 && b == quote:
			quote = 0
		case quote != 0:
			word = append(word, b)
		case brackets == 0 && (b == '"' || b == '\''):
			quote = b
		case brackets == 0 && (b == ' ' || b == '\t'):
			if started {
				words = append(words, string(word))
			}
			word, started = nil, false
			continue
		default:
			brackets += strings.Count(string(b), "[") - strings.Count(string(b), "]")
			word = append(word, b)
		}
		started = true
	}
	if started {
		words = append(words, string(word))
	}
	return words
}

type script struct {
	session *augeas.Session
	out     strings.Builder
}

func arity(command string) (least, most int, err error) {
	switch command {
	case "load", "save":
		return 0, 0, nil
	case "print":
		return 0, 1, nil
	case "get", "ls", "rm", "clear", "touch":
		return 1, 1, nil
	case "match", "set":
		return 1, 2, nil
	case "clearm", "mv", "move", "cp", "copy", "rename", "defvar":
		return 2, 2, nil
	case "setm", "defnode":
		return 2, 3, nil
	case "ins", "insert", "store":
		return 3, 3, nil
	case "retrieve":
		return 4, 4, nil
	case "context", "count", "dump-xml", "errors", "help", "info", "label", "load-file", "preview", "source", "span", "transform":
		return 0, 0, errors.ErrUnsupported
	}
	return 0, 0, fmt.Errorf("Unknown command '%s'", command)
}

func (sc *script) run(command string, a []string) error {
	least, most, err := arity(command)
	if err != nil {
		return err
	}
	if len(a) < least || len(a) > most {
		return fmt.Errorf("%s takes from %d to %d arguments", command, least, most)
	}
	var value *string // the last argument, where it may be left out
	if len(a) > least {
		value = &a[least]
	}
	var count int
	s, env := sc.session, sc.session.Paths()
	switch command {
	case "load":
		return s.Load()
	case "save":
		return s.Save()
	case "set", "clear":
		return env.Set(a[0], value)
	case "setm", "clearm":
		_, err = env.SetEach(a[0], a[1], value)
	case "touch":
		return env.Touch(a[0])
	case "rm":
		count, err = env.Remove(a[0])
		fmt.Fprintf(&sc.out, "rm : %s %d\n", a[0], count)
	case "rename":
		count, err = env.Rename(a[0], a[1])
		fmt.Fprintf(&sc.out, "rename : %s to %s %d\n", a[0], a[1], count)
	case "mv", "move":
		return env.Move(a[0], a[1])
	case "cp", "copy":
		return env.Copy(a[0], a[1])
	case "ins", "insert":
		if a[1] != "before" && a[1] != "after" {
			return fmt.Errorf("%s needs before or after", command)
		}
		return env.Insert(a[2], a[0], a[1] == "before")
	case "defvar":
		return s.DefineVariable(a[0], a[1])
	case "defnode":
		_, err = s.DefineNode(a[0], a[1], value)
	case "store":
		return s.ParseText(a[0], a[1], a[2])
	case "retrieve":
		return s.RenderText(a[0], a[1], a[2], a[3])
	default:
		return sc.show(command, append(a, "/*")[0], value)
	}
	return err
}

// show runs a command that only prints. A match with a value lists the nodes that have it.
func (sc *script) show(command, path string, value *string) error {
	if command == "ls" {
		path = strings.TrimSuffix(path, "/") + "/*"
	}
	nodes, err := sc.session.Paths().Select(path)
	switch {
	case err != nil:
		return err
	case command == "get" && len(nodes) > 1:
		return fmt.Errorf("%w %s", paths.ErrManyMatches, path)
	case command == "get" && len(nodes) == 0:
		fmt.Fprintln(&sc.out, path, "(o)")
	case command == "match" && len(nodes) == 0:
		fmt.Fprintln(&sc.out, "  (no matches)")
	}
	for i, name := range paths.Names(nodes) {
		node := nodes[i]
		switch {
		case command == "print":
			sc.print(node)
		case command == "get" && node.Value == nil:
			fmt.Fprintln(&sc.out, path, "(none)")
		case command == "get":
			fmt.Fprintln(&sc.out, path, "=", *node.Value)
		case command == "ls" && len(node.Children) > 0:
			fmt.Fprintln(&sc.out, lastStep(name, node)+"/", "=", valueOrNone(node))
		case command == "ls":
			fmt.Fprintln(&sc.out, lastStep(name, node), "=", valueOrNone(node))
		case value == nil:
			fmt.Fprintln(&sc.out, name, "=", valueOrNone(node))
		case node.Value != nil && *node.Value == *value:
			fmt.Fprintln(&sc.out, name)
		}
	}
	return nil
}

func lastStep(name string, node *tree.Node) string {
	return strings.TrimPrefix(name, paths.Names([]*tree.Node{node.Parent})[0]+"/")
}

func valueOrNone(node *tree.Node) string {
	if node.Value == nil {
		return "(none)"
	}
	return *node.Value
}

func (sc *script) print(top *tree.Node) {
	env := *sc.session.Paths()
	env.Context = top
	nodes, _ := env.Select("descendant-or-self::*") // this path is valid
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`, "\r", `\r`)
	for i, name := range paths.Names(nodes) {
		if nodes[i].Value != nil {
			name += ` = "` + escape.Replace(*nodes[i].Value) + `"`
		}
		fmt.Fprintln(&sc.out, name)
	}
}
