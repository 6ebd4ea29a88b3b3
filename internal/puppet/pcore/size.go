package pcore

import "fmt"

// MaxNesting is how deep values and types may nest. All that walks a value recurses,
// and Go cannot recover from the end of its stack.
const MaxNesting = 10_000

// CheckSize refuses a value that nests deeper than MaxNesting, or that holds more than MaxElements others,
// counting a shared one each time. A few lines of code can build one that would take years to write out.
// It leaves $facts unresolved.
func CheckSize(v Value) error {
	var m measure
	m.add(v, 0)
	return m.err()
}

// measure stops walking once a limit is passed.
type measure struct{ parts, depth int }

func (m *measure) exceeded() bool { return m.parts > MaxElements || m.depth > MaxNesting }

func (m *measure) err() error {
	switch {
	case m.depth > MaxNesting:
		return fmt.Errorf("the value is nested too deep: the limit is %d levels", MaxNesting)
	case m.parts > MaxElements:
		return fmt.Errorf("the value is too large: the limit is %d elements", MaxElements)
	}
	return nil
}

func (m *measure) add(v Value, depth int) {
	m.parts++
	m.depth = max(m.depth, depth)
	switch v := v.(type) {
	case String, Integer:
	case Array:
		addAll(m, v, depth+1)
	case *Hash:
		if v == nil || v.Lazy() {
			return
		}
		for i := 0; i < len(v.entries) && !m.exceeded(); i++ {
			m.add(v.entries[i].Key, depth+1)
			m.add(v.entries[i].Value, depth+1)
		}
	case Sensitive:
		addAll(m, Array{v.Unwrap()}, depth+1)
	case *Deferred:
		addAll(m, v.Arguments, depth+1)
	case *Object:
		addAll(m, v.values, depth+1)
	case *basic:
		addAll(m, v.of, depth+1)
		addAll(m, v.args, depth+1)
	// These may refer to themselves, so each was measured when it was made.
	case *Alias:
		m.depth = max(m.depth, depth+v.depth)
	case *ObjectType:
		m.depth = max(m.depth, depth+v.depth)
	case *TypeSet:
		m.depth = max(m.depth, depth+v.depth)
	case *Iterator:
		m.depth = max(m.depth, depth+v.links)
		if v.source != nil && !m.exceeded() {
			m.add(v.source, depth+v.links+1)
		}
	}
}

func addAll[T Value](m *measure, values []T, depth int) {
	for i := 0; i < len(values) && !m.exceeded(); i++ {
		m.add(values[i], depth)
	}
}

// depthOf gives the depth of a named type that has the given body.
func depthOf(body Value) (int, error) {
	var m measure
	m.add(body, 1)
	return m.depth, m.err()
}
