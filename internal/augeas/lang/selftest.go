package lang

import (
	"errors"
	"fmt"

	"example.com/pullet/internal/augeas/lens"
	"example.com/pullet/internal/augeas/tree"
)

// RunTests evaluates a whole module and runs the tests in it, as augparse does.
// It gives an entry for each test, which is nil if that passed.
func (lib *Library) RunTests(path string) (outcomes []error, err error) {
	m, err := parseFile(path)
	if err != nil {
		return nil, err
	}
	return lib.runTests(m)
}

func (lib *Library) runTests(m *module) (outcomes []error, err error) {
	for index := range m.declarations {
		if _, err := lib.force(m, index); err != nil {
			return nil, err
		}
	}
	for _, pending := range m.tests {
		t, err := parseExtent(m, pending.extent, (*parser).test)
		if err != nil {
			return nil, err
		}
		err = lib.runTest(t, &scope{module: m, visible: pending.visible})
		if err != nil {
			err = m.errorAt(pending.start, err)
		}
		outcomes = append(outcomes, err)
	}
	return outcomes, nil
}

func (lib *Library) runTest(t test, s *scope) error {
	l, err := lib.evalAs(lensType, t.lens, s)
	if err != nil {
		return err
	}
	input, err := lib.evalAs(stringType, t.input, s)
	if err != nil {
		return err
	}
	got, err := lib.testResult(l.(*lens.Lens), input.(string), t.edit, s)
	switch {
	case t.mustFail && err == nil:
		return errors.New("the test should have failed, and gave " + show(got))
	case t.mustFail:
		return nil
	case err != nil || t.want == nil:
		return err
	}
	want, err := lib.evalAs(typeOf(got), t.want, s)
	if err == nil && show(got) != show(want) {
		err = fmt.Errorf("got\n%s\nwant\n%s", show(got), show(want))
	}
	return err
}

// testResult gives the tree of a get test, or the text of a put test.
func (lib *Library) testResult(l *lens.Lens, input string, edit *term, s *scope) (value, error) {
	nodes, err := l.Get(input)
	if err != nil || edit == nil {
		return forest(nodes), err
	}
	change, err := lib.eval(edit, s)
	if err != nil {
		return nil, err
	}
	changed, err := lib.apply(change, forest(nodes))
	if err == nil {
		changed, err = lib.convert(changed, treeType)
	}
	if err != nil {
		return nil, err
	}
	return l.Put(changed.(forest), input)
}

func show(v value) string {
	if nodes, ok := v.(forest); ok {
		return tree.Format(nodes)
	}
	return fmt.Sprintf("%q", v)
}
