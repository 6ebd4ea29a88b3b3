package regular

// edge says that any of some bytes leads to one state.
type edge struct {
	on byteSet
	to *Expr
}

// step gives what is left of e after the byte b.
func (e *Expr) step(b byte) *Expr {
	for i := range e.edges {
		if e.edges[i].on.has(b) {
			return e.edges[i].to
		}
	}
	return e.derive(b).to
}

// derive is step, and also tells which other bytes lead the same way, so that [a-z]+ is derived once, not 26 times.
func (e *Expr) derive(b byte) edge {
	if !e.first.has(b) {
		return edge{e.first.complement(), e.pool.nothing}
	}
	if e.op == opByte {
		return edge{e.first, e.pool.empty}
	}
	for i := range e.edges {
		if e.edges[i].on.has(b) {
			return e.edges[i]
		}
	}
	found := e.deriveParts(b)
	e.edges = append(e.edges, found)
	return found
}

func (e *Expr) deriveParts(b byte) edge {
	if e.op == opUnion {
		on := e.first
		rests := make([]*Expr, 0, 16)
		for _, choice := range e.choices {
			next := choice.derive(b)
			on = on.intersection(next.on)
			if next.to.op != opNothing {
				rests = append(rests, next.to)
			}
		}
		return edge{on, e.pool.Union(rests...)}
	}
	left := e.left.derive(b)
	switch {
	case e.op == opStar:
		return edge{left.on, left.to.Then(e)}
	case e.op == opConcat && !e.left.nullable:
		return edge{left.on, left.to.Then(e.right)}
	}
	right := e.right.derive(b)
	on := left.on.intersection(right.on)
	if e.op == opMinus {
		return edge{on, left.to.Minus(right.to)}
	}
	return edge{on, left.to.Then(e.right).Or(right.to)}
}

// Scan gives the length of the longest start of text that e matches, or -1.
// It also says how many bytes it read before a match became impossible, which is where to point in an error.
func (e *Expr) Scan(text string) (longest, read int) {
	longest = -1
	for state := e; ; read++ {
		if state.nullable {
			longest = read
		}
		if read == len(text) {
			return longest, read
		}
		state = state.step(text[read])
		if state.op == opNothing {
			return longest, read
		}
	}
}

// Matches reports whether e matches the whole of text.
func (e *Expr) Matches(text string) bool {
	longest, _ := e.Scan(text)
	return longest == len(text)
}

// Cut divides a text that head.Then(tail) matches, and gives the length of head's part.
// Where there is a choice, head takes the most that it can.
func Cut(text string, head, tail *Expr) int {
	ends := head.appendEnds(make([]int, 0, 64), text)
	if len(ends) == 0 {
		return 0 // only a full pool comes here
	}
	// The state of tail at each offset, in tries that failed. A later try that meets one is bound to
	// fail too. This keeps a long line from costing the square of its length.
	var failed []*Expr
	const triesBeforeMemory = 4
	for i := len(ends) - 1; i > 0; i-- {
		if len(ends)-i == triesBeforeMemory {
			failed = make([]*Expr, len(text))
		}
		if tail.matchesFrom(text, ends[i], failed) {
			return ends[i]
		}
	}
	return ends[0]
}

// appendEnds adds the length of each start of text that e matches, shortest first.
func (e *Expr) appendEnds(ends []int, text string) []int {
	for i := 0; e.op != opNothing; i++ {
		if e.nullable {
			ends = append(ends, i)
		}
		if i == len(text) {
			break
		}
		e = e.step(text[i])
	}
	return ends
}

func (e *Expr) matchesFrom(text string, start int, failed []*Expr) bool {
	for i := start; i < len(text) && e.op != opNothing; i++ {
		if failed != nil {
			if failed[i] == e {
				return false
			}
			failed[i] = e
		}
		e = e.step(text[i])
	}
	return e.nullable
}
