package augeas

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/augeas/paths"
	"example.com/pullet/internal/ruby/rbregexp"
)

// allowed evaluates onlyif. As in Puppet, only its first command counts, and one that is no test passes.
func (t *task) allowed(s *augeas.Session) (bool, error) {
	commands, err := parseCommands(t.onlyif, t.context)
	if err != nil || len(commands) == 0 {
		return true, t.conceal("onlyif", err)
	}
	c, passes := commands[0], true
	switch c.name {
	case "get":
		passes, err = testValue(s, c.arguments[0], c.arguments[1], c.arguments[2])
	case "match", "values":
		passes, err = testMatches(s, c)
	}
	if err != nil {
		return false, t.conceal("onlyif", c.failure(err))
	}
	return passes, nil
}

// testValue is "get PATH COMPARATOR VALUE". A path that is not one node with a value gives "".
func testValue(s *augeas.Session, path, comparator, wanted string) (bool, error) {
	found := ""
	if value, _ := s.Get(path); value != nil {
		found = *value
	}
	if comparator == "=~" {
		pattern, err := rbregexp.Compile(wanted, 0)
		if err != nil {
			return false, err
		}
		return pattern.MatchString(found)
	}
	a, foundIsNumber := decimal(found)
	b, wantedIsNumber := decimal(wanted)
	isOrdering := comparator != "==" && comparator != "!="
	if isOrdering && foundIsNumber && wantedIsNumber {
		return paths.Satisfies(comparator, cmp.Compare(a, b)), nil
	}
	return paths.Satisfies(comparator, strings.Compare(found, wanted)), nil
}

// decimal reads digits, with perhaps a sign and a fraction.
func decimal(text string) (float64, bool) {
	s := &scanner{rest: strings.TrimSuffix(text, "\n")}
	s.takeOneOf("+", "-")
	valid := s.takeAll(digits) != ""
	if s.takeOneOf(".") != "" {
		valid = valid && s.takeAll(digits) != ""
	}
	n, _ := strconv.ParseFloat(strings.TrimSpace(text), 64) // too many digits give infinity, which still compares
	return n, valid && s.rest == ""
}

// testMatches is "match PATH ...", which looks at the paths that are found, and "values PATH ...".
func testMatches(s *augeas.Session, c command) (bool, error) {
	clauses, err := parseCommands(strings.Split(c.arguments[1], "\n"), "")
	if err != nil {
		return false, err
	}
	if len(clauses) == 0 {
		return false, errors.New("the path must be followed by size, include, not_include, == or !=")
	}
	nodes, err := s.Paths().Select(c.arguments[0])
	if err != nil {
		return false, err
	}
	found := paths.Names(nodes)
	if c.name == "values" {
		for i, node := range nodes {
			found[i] = "\x00" // no value equals no string
			if node.Value != nil {
				found[i] = *node.Value
			}
		}
	}
	clause := clauses[0]
	switch clause.name {
	case "size":
		comparator := clause.arguments[0]
		size, _ := strconv.Atoi(clause.arguments[1]) // Puppet takes what is no number for 0
		if comparator == "=~" {
			return false, errors.New("a size cannot be compared by =~")
		}
		return c.name == "match" && paths.Satisfies(comparator, cmp.Compare(len(found), size)), nil
	case "include", "not_include":
		return slices.Contains(found, clause.arguments[0]) == (clause.name == "include"), nil
	case "==", "!=":
		wanted, ok := parseList(clause.arguments[0])
		if !ok {
			return false, fmt.Errorf("Invalid array in command: %s", clause.arguments[0])
		}
		return slices.Equal(found, wanted) == (clause.name == "=="), nil
	}
	return false, nil
}
