//go:build lab

package ruby_test

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

// Random arguments mostly raise, so each method keeps a quota of calls that do and of calls that do not.
const keptResults, keptFailures = 8, 4

// A trial is one call, and what pullet makes of it.
type trial struct{ method, code, outcome string }

// labHost lets code change only the files under /tmp, and connect only to loopback.
type labHost struct{ ruby.Machine }

func (h *labHost) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if network != "unix" && !strings.HasPrefix(address, "127.0.0.1:") && !strings.HasPrefix(address, "[::1]:") {
		return nil, &ruby.Refusal{Construct: "a connection to " + address}
	}
	return h.Machine.Dial(ctx, network, address)
}

// A budget is a Context that ends after so many looks at it. The interpreter looks every few thousand steps,
// so an endless call is stopped at the same point however fast the machine is.
type budget struct {
	context.Context
	looks int
}

func (b *budget) Err() error {
	b.looks--
	if b.looks < 0 {
		return context.Canceled
	}
	return nil
}

// A caller makes calls on pullet, and remembers which methods they have reached.
type caller struct {
	t       *testing.T
	in      *ruby.Interp
	known   map[string][]string // Ruby's own methods, by holder
	all     map[string]ruby.BuiltIn
	trials  []trial
	reached map[string]bool // true once a call has returned, and not only raised or been refused
	refused int
}

func newCaller(t *testing.T) *caller {
	t.Helper()
	c := &caller{t: t, known: map[string][]string{}, all: map[string]ruby.BuiltIn{}, reached: map[string]bool{}}
	for line := range strings.Lines(c.read("../../internal/ruby/known.txt")) {
		words := strings.Fields(line)
		c.known[words[0]] = words[1:]
	}
	c.restart()
	c.must(c.in.Protect(func() {
		for _, m := range ruby.Inventory(c.in) {
			// One function of Go defines them all.
			isAnotherErrno := strings.HasPrefix(m.Holder, "Errno::") && m.Holder != "Errno::ENOENT#"
			if !isAnotherErrno {
				c.all[m.Holder+m.Name] = m
			}
		}
	}))
	return c
}

func (c *caller) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *caller) read(file string) string {
	text, err := os.ReadFile(file)
	c.must(err)
	return string(text)
}

func (c *caller) restart() {
	c.in = lib.New()
	c.in.System = &labHost{ruby.Machine{Commands: true, Writable: []string{"/tmp"}}}
	c.in.MaxWait = 20 * time.Second
	c.in.Require = func(name string) bool { return name == "fast_gettext" }
	dir, err := os.Getwd()
	c.must(err)
	c.must(c.in.Protect(func() { c.in.Load(dir + "/differential.rb") }))
}

func (c *caller) ask(question, code string, looks int) (answer ruby.Value, err error) {
	probe, _ := c.in.OwnConst(ruby.ObjectClass, "Probe")
	c.in.Context = &budget{context.Background(), looks}
	err = c.in.Protect(func() { answer = c.in.Send(probe, question, ruby.Str(code)) })
	return answer, err
}

// A target is a method, with those receivers of a subject that have it.
type target struct {
	ruby.BuiltIn
	receivers []string
	covers    []string // the entries of the inventory that a call runs
}

func (c *caller) targets(s *subject) map[string]*target {
	targets := map[string]*target{}
	for _, code := range s.receivers {
		receiver, err := c.ask("evaluate", code, 1000)
		if err != nil {
			c.t.Fatalf("%s: %v", code, err)
		}
		c.must(c.in.Protect(func() {
			for name, m := range ruby.BuiltInsFor(c.in, receiver) {
				covers := []string{m.Holder + name}
				if class, isClass := receiver.(*ruby.Class); isClass && name == "new" {
					m, covers = c.constructor(class, m, covers)
				}
				if !c.belongs(s, m) {
					continue
				}
				if targets[covers[0]] == nil {
					targets[covers[0]] = &target{BuiltIn: m, covers: covers}
				}
				targets[covers[0]].receivers = append(targets[covers[0]].receivers, code)
			}
		}))
	}
	return targets
}

// constructor gives new the arguments of the initialize that it runs.
func (c *caller) constructor(class *ruby.Class, m ruby.BuiltIn, covers []string) (ruby.BuiltIn, []string) {
	for _, ancestor := range c.in.Ancestors(class) {
		initialize, found := c.all[ancestor.Name+"#initialize"]
		if found {
			if m.Holder == "Class#" {
				m.Least, m.Most = initialize.Least, initialize.Most
			}
			return m, append([]string{initialize.Holder + "initialize"}, covers...)
		}
	}
	return m, covers
}

// belongs reports whether a subject is to call a method that one of its receivers has.
func (c *caller) belongs(s *subject, m ruby.BuiltIn) bool {
	switch {
	case s.skips(m.Name) || m.Name == "initialize":
		return false
	case s.methods != nil:
		return slices.Contains(s.methods, m.Name) && (!m.Private || slices.Contains(s.holders, m.Holder))
	case m.Private && c.all[strings.TrimSuffix(m.Holder, "#")+"."+m.Name].Name != "":
		return false // a module function, which is called on its module
	case m.Name == "new" && strings.HasSuffix(s.holders[0], "."):
		return true
	case s.inFolder && (m.Holder == "Kernel#" || m.Holder == "BasicObject#"):
		return false
	}
	// Ruby has its own Array#map, where pullet's Array uses that of Enumerable.
	return slices.Contains(s.holders, m.Holder) || !m.Private && slices.Contains(c.known[s.holders[0]], m.Name)
}

func (s *subject) generate(r *rand.Rand, m *target) string {
	send, block := "public_send", ""
	if m.Private {
		send = "__send__"
	}
	if r.IntN(3) == 0 {
		block = " " + pick(r, s.blocks)
	}
	args := append([]string{fmt.Sprintf("%q", m.Name)}, s.argumentsFor(r, m.BuiltIn)...)
	call := fmt.Sprintf("r.%s(%s)%s", send, strings.Join(args, ", "), block)
	if view := s.views[m.Name]; view != "" {
		call = fmt.Sprintf("v = %s; %s", call, view)
	} else if m.Name == "hash" {
		call += ".class"
	}
	return s.probe(pick(r, m.receivers), call)
}

// probe gives the code that makes a call on a receiver r, and describes all that comes of it.
func (s *subject) probe(receiver, call string) string {
	code := fmt.Sprintf("check(%s) { |r| %s }", receiver, call)
	if s.inFolder {
		return "Folder.around { " + code + " }"
	}
	return code
}

// label names a method by its holder or, if the receivers only inherit it, by the subject's.
func (s *subject) label(m *target) string {
	isHeld := slices.Contains(s.holders, m.Holder) || strings.HasSuffix(m.covers[0], "#initialize")
	if isHeld && m.covers[0] != "BasicObject#initialize" {
		return m.covers[0]
	}
	return s.holders[0] + m.Name
}

// try makes a call on pullet. A refusal is always allowed, so it gives no outcome.
func (c *caller) try(label, code string, looks int) (outcome string, ok bool) {
	answer, err := c.ask("answer", code, looks)
	refusal, refused := errors.AsType[*ruby.Refusal](err)
	if refused && refusal.Stack == nil || errors.Is(err, context.Canceled) {
		c.refused++
		return "", false
	}
	if err != nil {
		c.t.Errorf("%s: %s\n\t%v", label, code, err)
		return "", false
	}
	return answer.(*ruby.String).Text(), true
}

// call tries one method.
func (c *caller) call(s *subject, m *target) {
	label := s.label(m)
	hash := fnv.New64a()
	hash.Write([]byte(label + m.covers[0]))
	r := rand.New(rand.NewPCG(*seed, hash.Sum64()))
	results, failures, tries, looks := keptResults, keptFailures, *tries, 2
	if s.inFolder { // these cost far more
		results, failures, looks = results/2, failures/2, 10_000
	}
	seen, returned := map[string]bool{}, false
	for try := 0; try < tries && results+failures > 0 || try < 4*tries && !returned; try++ {
		code := s.generate(r, m)
		if seen[code] {
			continue
		}
		seen[code] = true
		outcome, ok := c.try(label, code, looks)
		if !ok {
			continue
		}
		left := &failures
		if !strings.HasPrefix(outcome, "raises ") {
			returned, left = true, &results
		}
		if *left > 0 {
			*left--
			c.trials = append(c.trials, trial{label, code, outcome})
		}
		if s.inFolder && returned && len(seen) > keptResults {
			break
		}
	}
	for _, call := range s.fixed[m.Name] {
		code := s.probe("nil", call)
		if outcome, ok := c.try(label, code, looks); ok {
			c.trials = append(c.trials, trial{label, code, outcome})
		}
	}
	for _, name := range m.covers {
		c.reached[name] = c.reached[name] || returned
	}
}

// isWanted reports whether the flag -only lets a method be called.
func isWanted(label string) bool {
	return slices.ContainsFunc(strings.Split(*only, ","), func(prefix string) bool { return strings.HasPrefix(label, prefix) })
}

// mayBeWanted reports whether a subject can have a wanted method, without the cost of making its receivers.
func (c *caller) mayBeWanted(s *subject) bool {
	for prefix := range strings.SplitSeq(*only, ",") {
		for _, holder := range s.holders {
			if strings.HasPrefix(holder, prefix) || strings.HasPrefix(prefix, holder) {
				return true
			}
		}
	}
	// A call of new has the label of the initialize that it runs, which any ancestor may hold.
	callsNew := strings.HasSuffix(s.holders[0], ".") && (s.methods == nil || slices.Contains(s.methods, "new"))
	for key, m := range c.all {
		if callsNew && m.Name == "initialize" && isWanted(key) {
			return true
		}
	}
	return false
}

func (c *caller) callAll(s *subject) {
	if s.receivers == nil || s.skips("*") || !c.mayBeWanted(s) {
		return
	}
	c.restart()
	targets := c.targets(s)
	for _, key := range slices.Sorted(maps.Keys(targets)) {
		if isWanted(s.label(targets[key])) {
			c.call(s, targets[key])
		}
	}
}

// checkCoverage fails for each built-in method that was neither called nor skipped with a reason.
func (c *caller) checkCoverage(subjects []*subject) {
	var called int
	var skipped, fruitless []string
	for _, key := range slices.Sorted(maps.Keys(c.all)) {
		m := c.all[key]
		if _, isFunction := c.all[strings.TrimSuffix(m.Holder, "#")+"."+m.Name]; isFunction && m.Private {
			continue // the same code as the module's own method
		}
		returned, wasCalled := c.reached[key]
		switch {
		case returned:
			called++
		case wasCalled:
			fruitless = append(fruitless, key)
		case slices.ContainsFunc(subjects, func(s *subject) bool { return slices.Contains(s.holders, m.Holder) && s.skips(m.Name) }):
			skipped = append(skipped, key)
		default:
			c.t.Errorf("%s is neither called nor skipped: add it to a file in testdata", key)
		}
	}
	c.t.Logf("%d methods were called, of which %d only raised or refused: %s", called+len(fruitless), len(fruitless), strings.Join(fruitless, " "))
	c.t.Logf("%d were skipped: %s", len(skipped), strings.Join(skipped, " "))
}
