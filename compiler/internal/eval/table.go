package eval

// table is a map from names that keeps its order, and that costs no more than a slice while small.
type table[V any] struct {
	rows  []row[V]
	index map[string]int
}

type row[V any] struct {
	name  string
	value V
}

const scanLimit = 24

func newTable[V any](size int) table[V] { return table[V]{rows: make([]row[V], 0, size)} }

// reserve makes room for size rows in all.
func (t *table[V]) reserve(size int) {
	if size > cap(t.rows) {
		t.rows = append(make([]row[V], 0, size), t.rows...)
	}
}

// find returns the value of name, or nil. It is valid until the next add.
func (t *table[V]) find(name string) *V {
	if t.index != nil {
		if i, ok := t.index[name]; ok {
			return &t.rows[i].value
		}
		return nil
	}
	for i := range t.rows {
		if t.rows[i].name == name {
			return &t.rows[i].value
		}
	}
	return nil
}

// add appends a name that the table lacks.
func (t *table[V]) add(name string, value V) {
	t.rows = append(t.rows, row[V]{name, value})
	if t.index != nil {
		t.index[name] = len(t.rows) - 1
	} else if len(t.rows) > scanLimit {
		t.index = make(map[string]int, cap(t.rows))
		for i := range t.rows {
			t.index[t.rows[i].name] = i
		}
	}
}

func (t *table[V]) set(name string, value V) {
	if old := t.find(name); old != nil {
		*old = value
	} else {
		t.add(name, value)
	}
}

func (t *table[V]) clone() table[V] {
	twin := newTable[V](len(t.rows))
	for _, r := range t.rows {
		twin.add(r.name, r.value)
	}
	return twin
}

func (t *table[V]) names() []string {
	names := make([]string, len(t.rows))
	for i := range t.rows {
		names[i] = t.rows[i].name
	}
	return names
}
