package regular

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxNesting = 200
	maxRepeat  = 32767 // as in POSIX
)

// Parse reads a POSIX extended regular expression, as Augeas does: a dot matches no newline, a backslash
// between brackets is itself, and there are neither back references nor classes such as [:alpha:].
// Nothing matches a NUL.
func (p *Pool) Parse(pattern string, ignoreCase bool) (*Expr, error) {
	r := &reader{pool: p, rest: pattern, ignoreCase: ignoreCase}
	e, err := r.union()
	if err == nil && r.rest != "" {
		err = errors.New("unmatched )")
	}
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression: %w", err)
	}
	return e, p.Err()
}

type reader struct {
	pool       *Pool
	rest       string
	ignoreCase bool
	depth      int
}

func (r *reader) take(prefix string) bool {
	rest, found := strings.CutPrefix(r.rest, prefix)
	r.rest = rest
	return found
}

func (r *reader) next() byte {
	b := r.rest[0]
	r.rest = r.rest[1:]
	return b
}

func (r *reader) atBranchEnd() bool { return r.rest == "" || r.rest[0] == '|' || r.rest[0] == ')' }

func (r *reader) union() (*Expr, error) {
	var branches []*Expr
	for {
		branch, err := r.branch()
		if err != nil {
			return nil, err
		}
		branches = append(branches, branch)
		if !r.take("|") {
			return r.pool.Union(branches...), nil
		}
	}
}

func (r *reader) branch() (*Expr, error) {
	r.take("^") // every match is of a whole text, so an anchor adds nothing
	var pieces []*Expr
	for !r.atBranchEnd() {
		piece, err := r.atom()
		if err == nil {
			piece, err = r.repeats(piece)
		}
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
	}
	// Joined from the right, the rest of a branch after its first piece is an expression that exists already.
	e := r.pool.empty
	for i := len(pieces) - 1; i >= 0; i-- {
		e = pieces[i].Then(e)
	}
	return e, nil
}

func (r *reader) atom() (*Expr, error) {
	var set byteSet
	b := r.next()
	switch b {
	case '(':
		return r.group()
	case '[':
		return r.brackets()
	case '*', '+', '?':
		return nil, fmt.Errorf("%c follows nothing", b)
	case '.':
		set.add('\n')
		return r.oneOf(set, true), nil
	case '$':
		if r.atBranchEnd() && r.pool.Purpose == Matching {
			return r.pool.empty, nil
		}
	case '\\':
		if r.rest == "" {
			return nil, errors.New("trailing backslash")
		}
		b = r.next()
	}
	set.add(b)
	return r.oneOf(set, false), nil
}

func (r *reader) oneOf(set byteSet, negated bool) *Expr {
	if r.ignoreCase {
		set = set.bothCases()
	}
	if negated {
		set = set.complement()
	}
	set.remove(0)
	return r.pool.oneOf(set)
}

func (r *reader) group() (*Expr, error) {
	r.depth++
	if r.depth > maxNesting {
		return nil, fmt.Errorf("groups nest more than %d deep", maxNesting)
	}
	e, err := r.union()
	if err == nil && !r.take(")") {
		err = errors.New("unmatched (")
	}
	r.depth--
	return e, err
}

func (r *reader) brackets() (*Expr, error) {
	var set byteSet
	negated := r.take("^")
	for first := true; first || !r.take("]"); first = false {
		if r.rest == "" {
			return nil, errors.New("unmatched [")
		}
		low := r.next()
		high := low
		isRange := len(r.rest) >= 2 && r.rest[0] == '-' && r.rest[1] != ']'
		if isRange {
			high, r.rest = r.rest[1], r.rest[2:]
		}
		if high < low {
			return nil, fmt.Errorf("the range %c-%c is backwards", low, high)
		}
		set.addRange(low, high)
	}
	return r.oneOf(set, negated), nil
}

func (r *reader) repeats(e *Expr) (*Expr, error) {
	for {
		switch {
		case r.take("*"):
			e = e.Star()
		case r.take("+"):
			e = e.Plus()
		case r.take("?"):
			e = e.Maybe()
		case r.take("{"):
			least, most, err := r.interval()
			if err != nil {
				return nil, err
			}
			e = e.repeat(least, most)
			if err := r.pool.Err(); err != nil {
				return nil, err
			}
		default:
			return e, nil
		}
	}
}

const unbounded = -1

// interval reads what follows the brace of {n}, {n,}, {,m} or {n,m}.
func (r *reader) interval() (least, most int, err error) {
	body, rest, closed := strings.Cut(r.rest, "}")
	r.rest = rest
	low, high, hasComma := strings.Cut(body, ",")
	valid := closed && body != ""
	number := func(digits string, missing int) int {
		if digits == "" {
			return missing
		}
		n, err := strconv.Atoi(digits)
		valid = valid && err == nil && n >= 0 && n <= maxRepeat
		return n
	}
	least = number(low, 0)
	most = least
	if hasComma {
		most = number(high, unbounded)
	}
	if !valid || most != unbounded && most < least {
		return 0, 0, errors.New("{ starts no valid count")
	}
	return least, most, nil
}

func (e *Expr) repeat(least, most int) *Expr {
	result := e.pool.empty
	if most == unbounded {
		result = e.Star()
	}
	for range most - least {
		result = e.Then(result).Maybe()
	}
	for range least {
		result = e.Then(result)
	}
	return result
}
