package augeas

import (
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/ruby/rbfmt"
)

// edit runs the changes on the tree, and gives the files that would then differ.
func (t *task) edit(s *augeas.Session) ([]augeas.Edit, error) {
	if t.changes == nil {
		return nil, errors.New("there is nothing to do, as changes is not set")
	}
	commands, err := parseCommands(t.changes, t.context)
	if err != nil {
		return nil, t.conceal("changes", err)
	}
	for _, c := range commands {
		if !t.decl.Sensitive("changes") {
			t.decl.Logf(diag.Debug, "sending command '%s' with params %s", c.name, c.parameters())
		}
		err := c.run(s)
		if err == nil {
			continue
		}
		err = t.conceal("changes", c.failure(err))
		if !c.failsQuietly() {
			return nil, err
		}
		t.decl.Logf(diag.Warning, "%v; it has no effect, as in Puppet", err)
	}
	edits, err := s.Edits()
	if err != nil {
		return nil, fmt.Errorf("Save failed, see debug output for details: %w", t.conceal("changes", err))
	}
	return edits, nil
}

func (c command) run(s *augeas.Session) (err error) {
	tree, a := s.Paths(), c.arguments
	switch c.name {
	case "set":
		err = tree.Set(a[0], &a[1])
	case "clear":
		err = tree.Set(a[0], nil)
	case "setm":
		_, err = tree.SetEach(a[0], a[1], &a[2])
	case "clearm":
		_, err = tree.SetEach(a[0], a[1], nil)
	case "rm", "remove":
		_, err = tree.Remove(a[0])
	case "touch":
		err = tree.Touch(a[0])
	case "ins", "insert":
		label, where, path := a[0], a[1], a[2]
		if where != "before" && where != "after" {
			return fmt.Errorf("Invalid value '%s' for where param", where)
		}
		err = tree.Insert(path, label, where == "before")
	case "mv", "move":
		err = tree.Move(a[0], a[1])
	case "rename":
		_, err = tree.Rename(a[0], a[1])
	case "defvar":
		err = s.DefineVariable(a[0], a[1])
	case "defnode":
		_, err = s.DefineNode(a[0], a[1], &a[2])
	default:
		err = fmt.Errorf("Command '%s' is not supported", c.name)
	}
	return err
}

// failsQuietly reports whether Puppet misses the failure of a command, and goes on. Manifests have come to rely on that.
func (c command) failsQuietly() bool {
	return c.name == "set" || c.name == "clearm" || c.name == "rename"
}

// parameters shows the arguments as Puppet's log does.
func (c command) parameters() string {
	shown := make([]string, len(c.arguments))
	for i, argument := range c.arguments {
		shown[i] = rbfmt.Inspect(argument)
	}
	return "[" + strings.Join(shown, ", ") + "]"
}

func (c command) failure(cause error) error {
	return fmt.Errorf("Error sending command '%s' with params %s/%w", c.name, c.parameters(), cause)
}

// conceal replaces an error that may quote a part of a Sensitive attribute.
func (t *task) conceal(attribute string, err error) error {
	if err != nil && t.decl.Sensitive(attribute) {
		return fmt.Errorf("a command of %s failed: %s", attribute, mask.Redacted)
	}
	return err
}
