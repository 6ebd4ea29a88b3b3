package rbregexp

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxDepth  = 500
	maxRepeat = 100000
	// maxNodes and maxCalls bound the size and the depth of a pattern once its \g<...> calls are written out.
	maxNodes = 1 << 15
	maxCalls = 100
	// rawByte+b stands for a byte that is not part of a character. The range is private use.
	rawByte = 0x10FF00
)

type op uint8

const (
	opChar    op = iota // char
	opSet               // set
	opRaw               // text, already in regexp2's syntax; min is its width, or -1
	opSeq               // subs
	opAlt               // subs
	opCapture           // subs[0]; number, which is 0 if it does not capture after all
	opWrap              // text opens a group around subs[0]
	opRepeat            // subs[0], min, max (-1 for no end); text is "?" if lazy
	opBackref           // targets
	opCall              // targets[0]
	opIf                // targets, subs
	opKeep
)

type node struct {
	op       op
	fold     bool
	char     rune
	min, max int
	number   int
	text     string
	name     string
	set      charSet
	subs     []*node
	targets  []int
}

type tree struct {
	root    *node
	groups  []*node
	names   map[string][]int
	keeps   bool
	depth   int    // to which calls are written out
	cut     bool   // some lie deeper, as the pattern is recursive
	literal string // the text, when the pattern is nothing but plain text
}

type parser struct {
	tree
	src     string
	pos     int
	flags   Flags
	unicode bool // (?u): \w, \d and \s cover Unicode
	ascii   bool // (?a): POSIX brackets and \b cover only ASCII
	nesting int
	refs    []*node
	behinds []*node
}

func parse(source string, flags Flags) (t *tree, err error) {
	p := &parser{src: source, flags: flags}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *SyntaxError:
			t, err = nil, r
		default:
			panic(r)
		}
	}()
	if len(source) > maxSource {
		p.refuse("a pattern longer than 1 MiB")
	}
	if flags&NoEncoding == 0 && !utf8.ValidString(source) {
		p.fail("invalid multibyte character")
	}
	p.root = p.alternatives()
	if p.more() {
		p.fail("unmatched close parenthesis")
	}
	p.resolve()
	p.literal = plainText(p.root)
	done := p.tree
	return &done, nil
}

func (p *parser) fail(reason string) { panic(&SyntaxError{Reason: reason, Source: p.src}) }

func (p *parser) refuse(what string) {
	panic(&SyntaxError{Reason: what + " is not supported", Source: p.src, Unsupported: true})
}

func (p *parser) more() bool       { return p.pos < len(p.src) }
func (p *parser) at(s string) bool { return strings.HasPrefix(p.src[p.pos:], s) }

func (p *parser) take(s string) bool {
	if !p.at(s) {
		return false
	}
	p.pos += len(s)
	return true
}

func (p *parser) next() rune {
	r, n := utf8.DecodeRuneInString(p.src[p.pos:])
	if r >= utf8.RuneSelf && n > 0 && p.flags&NoEncoding != 0 {
		r, n = rawByte+rune(p.src[p.pos]), 1
	}
	p.pos += n
	return r
}

func (p *parser) nest() {
	p.nesting++
	if p.nesting > maxDepth {
		p.fail("parse depth limit over")
	}
}

func (p *parser) alternatives() *node {
	p.nest()
	defer func() { p.nesting-- }()
	n := p.sequence()
	if !p.at("|") {
		return n
	}
	alt := &node{op: opAlt, subs: []*node{n}}
	for p.take("|") {
		alt.subs = append(alt.subs, p.sequence())
	}
	return alt
}

func (p *parser) sequence() *node {
	seq := &node{op: opSeq}
	for p.skipComments(); p.more() && !p.at("|") && !p.at(")"); p.skipComments() {
		if p.repeat(nil) != nil {
			p.fail("target of repeat operator is not specified")
		}
		n := p.atom()
		for stacked := 0; ; stacked++ {
			p.skipComments()
			r := p.repeat(n)
			if r == nil {
				break
			}
			n = r
			if stacked > maxDepth {
				p.fail("parse depth limit over")
			}
		}
		seq.subs = append(seq.subs, n)
	}
	return seq
}

func (p *parser) skipComments() {
	for p.more() {
		extended := p.flags&Extended != 0
		switch {
		case p.take("(?#"):
			for !p.take(")") {
				p.take(`\`)
				if !p.more() {
					p.fail("end pattern in group")
				}
				p.pos++
			}
		case extended && strings.IndexByte(" \t\n\r\f", p.src[p.pos]) >= 0:
			p.pos++
		case extended && p.at("#"):
			for p.more() && !p.take("\n") {
				p.pos++
			}
		default:
			return
		}
	}
}

// repeat reads a quantifier for n, if one is next.
func (p *parser) repeat(n *node) *node {
	var low, high int
	switch {
	case p.take("*"):
		high = -1
	case p.take("+"):
		low, high = 1, -1
	case p.take("?"):
		high = 1
	case p.at("{"):
		return p.interval(n)
	default:
		return nil
	}
	r := &node{op: opRepeat, subs: []*node{n}, min: low, max: high}
	if p.take("?") {
		r.text = "?"
	} else if p.take("+") {
		return wrap("(?>", r)
	}
	return r
}

// interval reads {n}, {n,}, {,m} or {n,m}. Any other brace is plain text.
func (p *parser) interval(n *node) *node {
	start := p.pos
	p.pos++
	low := p.count()
	high, fixed := low, true
	if p.take(",") {
		high, fixed = p.count(), false
	}
	if low < 0 && high < 0 || !p.take("}") {
		p.pos = start
		return nil
	}
	r := &node{op: opRepeat, subs: []*node{n}, min: max(low, 0), max: high}
	if high >= 0 && low > high { // Onigmo reads a reversed range as possessive
		r.min, r.max = high, low
		return wrap("(?>", r)
	}
	if !fixed && p.take("?") {
		r.text = "?"
	}
	return r
}

func (p *parser) count() int {
	digits := p.digits(10, len(p.src))
	if digits == "" {
		return -1
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n > maxRepeat {
		p.fail("too big number for repeat range")
	}
	return n
}

func (p *parser) digits(base, most int) string {
	start := p.pos
	for p.more() && p.pos-start < most {
		if d := strings.IndexRune("0123456789abcdef", unicode.ToLower(rune(p.src[p.pos]))); d < 0 || d >= base {
			break
		}
		p.pos++
	}
	return p.src[start:p.pos]
}

func wrap(open string, n *node) *node  { return &node{op: opWrap, text: open, subs: []*node{n}} }
func raw(text string, width int) *node { return &node{op: opRaw, text: text, min: width} }

func (p *parser) char(r rune) *node { return &node{op: opChar, char: r, fold: p.flags&IgnoreCase != 0} }

func (p *parser) atom() *node {
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '[':
		return &node{op: opSet, set: p.bracket(p.flags&IgnoreCase != 0)}
	case '\\':
		return p.escape()
	case '.':
		if p.flags&Multiline != 0 {
			return raw(`(?s:.)`, 1)
		}
		return raw(`.`, 1)
	case '^': // Ruby has no line after a final newline
		return raw(`^(?!\z(?<=\n))`, 0)
	case '$':
		return raw(`$`, 0)
	default:
		return p.char(r)
	}
}

// body reads up to and including a group's closing parenthesis.
func (p *parser) body() *node {
	n := p.alternatives()
	if !p.take(")") {
		p.fail("end pattern with unmatched parenthesis")
	}
	return n
}

func (p *parser) capture(name string) *node {
	n := &node{op: opCapture, name: name}
	p.groups = append(p.groups, n)
	n.subs = []*node{p.body()}
	return n
}

func (p *parser) group() *node {
	if !p.take("?") {
		return p.capture("")
	}
	for _, open := range [...]string{":", "=", "!", ">", "<=", "<!"} {
		if p.take(open) {
			n := wrap("(?"+open, p.body())
			if open[0] == '<' {
				p.behinds = append(p.behinds, n.subs[0])
			}
			return n
		}
	}
	switch {
	case !p.more():
		p.fail("end pattern in group")
	case p.at("<") || p.at("'"):
		name := p.name()
		if name[0] == '-' || name[0] >= '0' && name[0] <= '9' {
			p.fail("invalid group name <" + name + ">")
		}
		return p.capture(name)
	case p.at("~"):
		p.refuse("the absence operator (?~...)")
	case p.take("("):
		return p.conditional()
	}
	return p.options()
}

// name reads <name> or 'name'.
func (p *parser) name() string {
	closer := "'"
	if p.next() == '<' {
		closer = ">"
	}
	name, _, closed := strings.Cut(p.src[p.pos:], closer)
	if name == "" {
		p.fail("group name is empty")
	}
	if !closed || strings.Contains(name, ")") {
		p.fail("invalid group name <" + name + ">")
	}
	p.pos += len(name) + 1
	return name
}

func (p *parser) conditional() *node {
	var target string
	if p.at("<") || p.at("'") {
		target = p.name()
	} else {
		target = p.digits(10, 9)
	}
	if target == "" || !p.take(")") {
		p.fail("invalid backref number/name")
	}
	n := p.reference(opIf, target)
	if body := p.body(); body.op != opAlt {
		n.subs = []*node{body, {op: opSeq}}
	} else if n.subs = body.subs; len(n.subs) > 2 {
		p.fail("invalid condition pattern")
	}
	return n
}

// options reads (?imx-imx:...) or (?imx-imx). The second takes in the rest of the enclosing group, bars and all.
func (p *parser) options() *node {
	flags, wasUnicode, wasASCII := p.flags, p.unicode, p.ascii
	defer func() { p.flags, p.unicode, p.ascii = flags, wasUnicode, wasASCII }()
	for on, first := true, true; p.more(); first = false {
		c := p.src[p.pos]
		p.pos++
		switch {
		case c == ':':
			return wrap("(?:", p.body())
		case c == ')' && !first:
			return wrap("(?:", p.alternatives())
		case c == '-':
			on = false
		case flagFor(c) != 0 && on:
			p.flags |= flagFor(c)
		case flagFor(c) != 0:
			p.flags &^= flagFor(c)
		case on && (c == 'a' || c == 'd' || c == 'u'):
			p.ascii, p.unicode = c == 'a', c == 'u'
		default:
			p.fail("undefined group option")
		}
	}
	p.fail("end pattern in group")
	return nil
}

// reference notes a use of a group by name, by number, or by number counted from here.
func (p *parser) reference(kind op, target string) *node {
	n := &node{op: kind, fold: p.flags&IgnoreCase != 0}
	number, err := strconv.Atoi(target)
	switch {
	case err != nil:
		n.name = target
	case target[0] == '-':
		n.number = len(p.groups) + 1 + number
	case target[0] == '+':
		n.number = len(p.groups) + number
	default:
		n.number = number
	}
	p.refs = append(p.refs, n)
	return n
}

// resolve numbers the groups, ties references to them and makes the checks that need the whole pattern.
func (p *parser) resolve() {
	var named []*node
	for _, g := range p.groups {
		if g.name != "" {
			named = append(named, g)
		}
	}
	if named != nil {
		p.groups, p.names = named, map[string][]int{}
	}
	for i, g := range p.groups {
		g.number = i + 1
		if g.name != "" {
			p.names[g.name] = append(p.names[g.name], g.number)
		}
	}
	for _, n := range p.refs {
		switch {
		case n.name != "":
			n.targets = p.names[n.name]
			if n.targets == nil {
				p.fail("undefined name <" + n.name + "> reference")
			}
		case n.op == opCall && n.number == 0:
			n.targets = []int{0}
		case named != nil:
			p.fail("numbered backref/call is not allowed. (use name)")
		case n.number < 1 || n.number > len(p.groups):
			p.fail("invalid backref number/name")
		default:
			n.targets = []int{n.number}
		}
	}
	if len(p.refs) > 0 {
		p.chooseDepth()
	}
	for _, n := range p.behinds {
		branches := []*node{n}
		if n.op == opAlt {
			branches = n.subs
		}
		for _, branch := range branches {
			if p.width(branch) < 0 {
				p.fail("invalid pattern in look-behind")
			}
		}
	}
}

func (t *tree) callee(call *node) *node {
	if call.targets[0] == 0 {
		return t.root
	}
	return t.groups[call.targets[0]-1]
}

// chooseDepth finds how far calls can be written out, since regexp2 has none of its own.
func (p *parser) chooseDepth() {
	var size int
	var cut bool
	var measure func(n *node, depth int)
	measure = func(n *node, depth int) {
		size++
		if n.op == opCall && depth == 0 {
			cut = true
		} else if n.op == opCall && size <= maxNodes {
			measure(p.callee(n), depth-1)
		}
		for _, sub := range n.subs {
			measure(sub, depth)
		}
	}
	for depth := 0; depth == 0 || p.cut && depth <= maxCalls; depth++ {
		size, cut = 0, false
		measure(p.root, depth)
		if depth > 0 && size > maxNodes {
			return
		}
		p.depth, p.cut = depth, cut
	}
}

// width returns how many characters a node always matches, or -1 if that varies.
func (p *parser) width(n *node) int {
	switch n.op {
	case opChar, opSet:
		return 1
	case opRaw:
		return n.min
	case opKeep:
		return 0
	case opBackref, opIf:
		return -1
	case opCall:
		if p.cut {
			return -1
		}
		return p.width(p.callee(n))
	case opWrap:
		if strings.HasPrefix(n.text, "(?<") {
			return 0
		} else if n.text != "(?:" {
			return -1
		}
	}
	total := 0
	for i, sub := range n.subs {
		w := p.width(sub)
		switch {
		case w < 0, n.op == opAlt && i > 0 && w != total, n.op == opRepeat && n.min != n.max:
			return -1
		case n.op == opRepeat:
			total = min(w*n.min, maxNodes)
		case n.op == opAlt:
			total = w
		default:
			total += w
		}
	}
	return total
}

func plainText(n *node) string {
	if n.op != opSeq {
		return ""
	}
	var b strings.Builder
	for _, sub := range n.subs {
		if sub.op != opChar || sub.fold || sub.char >= rawByte {
			return ""
		}
		b.WriteRune(sub.char)
	}
	return b.String()
}
