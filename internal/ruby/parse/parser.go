// Package parse turns Ruby and ERB text into a tree, with local variables resolved to slots.
//
// What a character means in Ruby depends on where the grammar is and on which names are
// variables, so there is no token stream: each rule reads the text itself. The grammar is
// somewhat more lenient than Ruby's, and gives valid programs the same meaning.
package parse

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/pullet/internal/diag"
)

// The limits on a program.
const (
	// MaxSize is the longest text, in bytes.
	MaxSize = 16 << 20
	// MaxNesting is the deepest tree.
	MaxNesting = 1000
	// maxLocals keeps the search for a name short.
	maxLocals = 2000
)

type parser struct {
	src     *diag.Source
	text    string
	pos     int
	lines   []int       // the offset at which each line starts
	bodies  map[int]int // from the start of heredoc bodies that have been read to their end
	scope   *scope
	nesting int
	frozen  bool // the frozen_string_literal comment
	context
}

// context is what the enclosing rule keeps for itself, until a bracket opens.
type context struct {
	noDo   bool // do belongs to an outer command or loop
	noIn   bool // in belongs to a case
	noPipe bool // | ends block parameters
}

type scope struct {
	fn       *Func
	parent   *scope
	block    bool // sees the variables of parent
	names    []string
	jumps    []*Jump // not yet claimed by a loop
	numbered bool    // _1 may be used
	base     int     // the parser's nesting at its start
}

// Ruby parses a program. The given locals exist from the start, in the first slots.
// An error is a *diag.Error.
func Ruby(path, text string, locals ...string) (*File, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	return program(&diag.Source{Path: path, Text: text}, text, frozenLiterals(text), locals)
}

func program(src *diag.Source, text string, frozen bool, locals []string) (file *File, err error) {
	if len(text) > MaxSize {
		return nil, diag.Errorf(diag.Pos{Src: src}, "Ruby code of more than %d MB is too large", MaxSize>>20)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if end := strings.Index(text+"\n", "\n__END__\n"); end >= 0 {
		text = text[:end+1]
	}
	p := &parser{src: src, text: text, lines: make([]int, 1, strings.Count(text, "\n")+1)}
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\n") {
			p.lines = append(p.lines, p.lines[len(p.lines)-1]+len(line))
		}
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *diag.Error:
			file, err = nil, r
		default:
			panic(r)
		}
	}()
	p.frozen = frozen
	main := p.open(false)
	p.scope.names = slices.Clone(locals)
	body := p.statements()
	if p.pos < len(p.text) {
		p.unexpected("the end of the file")
	}
	p.close(body)
	return &File{src, main}, nil
}

func frozenLiterals(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			break
		}
		if _, value, ok := strings.Cut(strings.ReplaceAll(line, "-", "_"), "frozen_string_literal:"); ok {
			return strings.HasPrefix(strings.TrimSpace(value), "true")
		}
	}
	return false
}

func (p *parser) at() At {
	n, _ := slices.BinarySearch(p.lines, p.pos+1)
	return At(n)
}

func (p *parser) fail(format string, args ...any) {
	line := p.at()
	if p.pos >= len(p.text) && line > 1 && strings.HasSuffix(p.text, "\n") {
		line--
	}
	panic(&diag.Error{Message: "syntax error, " + fmt.Sprintf(format, args...), At: diag.Pos{Src: p.src, Line: int32(line)}})
}

func (p *parser) unexpected(wanted string) {
	found := "end-of-input"
	if word := p.word(); word != "" {
		found = "'" + word + "'"
	} else if p.peek() == '\n' {
		found = "end of line"
	} else if p.pos < len(p.text) {
		r, _ := utf8.DecodeRuneInString(p.rest())
		found = fmt.Sprintf("%q", r)
	}
	p.fail("unexpected %s, expecting %s", found, wanted)
}

// deeper counts one more level of the tree. The caller puts nesting back.
func (p *parser) deeper() {
	p.nesting++
	if p.nesting > MaxNesting {
		p.fail("nested more than %d levels deep", MaxNesting)
	}
	p.scope.fn.Nesting = max(p.scope.fn.Nesting, p.nesting-p.scope.base)
}

func (p *parser) unwind(nesting int) { p.nesting = nesting }

// enclose starts a bracketed part, and returns what to put back at its end.
func (p *parser) enclose() context {
	outer := p.context
	p.context = context{}
	return outer
}

func (p *parser) open(block bool) *Func {
	fn := &Func{At: p.at(), Src: p.src}
	p.scope = &scope{fn: fn, parent: p.scope, block: block, base: p.nesting}
	return fn
}

func (p *parser) close(body Node) {
	s := p.scope
	s.fn.Body, s.fn.Names = body, s.names
	markDirect(body, func(j *Jump) bool { return !j.InLoop && j.Kind != Retry }, true)
	for _, j := range s.jumps {
		s.fn.Catches = s.fn.Catches || !j.Direct
		s.fn.Breaks = s.fn.Breaks || j.Kind == Break
		// Any block on the way out may turn out to be a lambda.
		for outer := s; j.Kind == Return && outer.block; outer = outer.parent {
			outer.parent.fn.Catches = true
		}
	}
	p.scope = s.parent
}

// claim gives loop the breaks and nexts that were parsed since there were first jumps.
func (p *parser) claim(loop *Loop, first int) *Loop {
	markDirect(loop.Body, func(j *Jump) bool { return j.Kind == Break || j.Kind == Next }, false)
	kept := p.scope.jumps[:first]
	for _, j := range p.scope.jumps[first:] {
		if j.Kind == Return {
			kept = append(kept, j)
			continue
		}
		j.InLoop = true
		loop.Catches = loop.Catches || !j.Direct
	}
	p.scope.jumps = kept
	return loop
}

// markDirect sets Direct on the chosen jumps that n reaches through sequences and branches alone.
func markDirect(n Node, chosen func(*Jump) bool, loops bool) {
	switch n := n.(type) {
	case *Jump:
		n.Direct = n.Direct || chosen(n)
	case *Seq:
		for _, item := range n.Items {
			markDirect(item, chosen, loops)
		}
	case *If:
		markDirect(n.Then, chosen, loops)
		markDirect(n.Else, chosen, loops)
	case *Logic:
		markDirect(n.Right, chosen, loops)
	case *Case:
		for _, b := range n.Branches {
			markDirect(b.Body, chosen, loops)
		}
		markDirect(n.Else, chosen, loops)
	case *Begin:
		markDirect(n.Body, chosen, loops)
		for _, b := range n.Rescues {
			markDirect(b.Body, chosen, loops)
		}
	case *Loop:
		if loops {
			markDirect(n.Body, chosen, loops)
		}
	}
}

// lookup finds a visible variable, or returns nil.
func (p *parser) lookup(name string) *Local {
	depth := 0
	for s := p.scope; ; s = s.parent {
		if slot := slices.Index(s.names, name); slot >= 0 {
			return &Local{p.at(), name, depth, slot}
		}
		depth++
		if !s.block {
			return nil
		}
	}
}

// declare makes a variable of the innermost scope, even if an outer one has the name.
func (p *parser) declare(name string) *Local {
	if len(p.scope.names) >= maxLocals {
		p.fail("more than %d local variables", maxLocals)
	}
	p.scope.names = append(p.scope.names, name)
	return &Local{p.at(), name, 0, len(p.scope.names) - 1}
}

func (p *parser) variable(name string) *Local {
	if local := p.lookup(name); local != nil {
		return local
	}
	return p.declare(name)
}
