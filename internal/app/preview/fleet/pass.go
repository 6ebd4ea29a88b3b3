package fleet

import (
	"bytes"
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// sitting is one compile that is to be made or recalled.
type sitting struct {
	tree     *Tree
	host     *Host
	snapshot *mesh.Snapshot
	how      method
}

// pass is a compile that passed, as it is stored: the questions that it asked, and its outcome.
type pass[V any] struct {
	Questions storedQuestions `json:"questions"`
	Verdict   V               `json:"verdict"`
	Passivity passivity       `json:"passivity"`
	Exports   []storedExport  `json:"exports,omitempty"`
	Classes   []string        `json:"classes"`
	Trusted   storedValue     `json:"trusted"`
	StandIns  []string        `json:"stand_ins,omitempty"`
}

type storedQuestions struct {
	Inputs     []compiler.Input  `json:"inputs"`
	Collectors []storedCondition `json:"collectors,omitempty"`
	Queries    []storedValue     `json:"queries,omitempty"`
	Ciphers    []cipher          `json:"ciphers,omitempty"`
	Facts      []string          `json:"facts,omitempty"` // see readings
}

// keep adds a pass to a host's file, unless it cannot be asked again or written down.
func keep[V any](ctx context.Context, d *dossier, s sitting, c *Compiled, o outcome[V]) {
	if d == nil || c.read.unrepeatable {
		return
	}
	inputs, repeatable := c.Result.Inputs()
	if !repeatable {
		return
	}
	p := pass[V]{
		Questions: storedQuestions{Inputs: append(inputs, c.read.inputs...), Ciphers: c.read.ciphers, Facts: c.read.facts},
		Verdict:   o.verdict, Passivity: o.passivity, Classes: o.classes, Trusted: storedValue{o.trusted}, StandIns: c.read.standIns,
	}
	for _, q := range o.asked.collectors {
		p.Questions.Collectors = append(p.Questions.Collectors, storedCondition{Type: q.Type, Left: storeCondition(q.Where)})
	}
	for _, q := range o.asked.queries {
		p.Questions.Queries = append(p.Questions.Queries, storedValue{q})
	}
	for _, e := range o.exports {
		p.Exports = append(p.Exports, storedExport{e.Type, e.Title, e.Tags, storedValue{e.Params}, e.File, e.Line})
	}
	text, err := json.Marshal(p)
	// JSON has replaced any bytes that are not UTF-8, so a name would no longer lead to its file.
	if err != nil || bytes.Contains(text, []byte(`\ufffd`)) || holdsSecret(text, NewSecrets(s.tree.Mask, c.Result.Catalog)) {
		return
	}
	if seal, ok := d.memory.seal(ctx, s, text, p.Questions); ok {
		d.current, d.changed = append(d.current, sealed{text, seal}), true
	}
}

// holdsSecret looks at each string of a JSON text, as it was before it was quoted.
func holdsSecret(text []byte, secrets *Secrets) bool {
	if secrets.none() {
		return false
	}
	v, err := pcore.ParseJSON(text)
	return err != nil || secrets.In("", "", v)
}

// recall gives the outcome of an earlier pass, if all that it asked still has the same answer.
func recall[V any](ctx context.Context, d *dossier, s sitting) (o outcome[V], found bool) {
	if d == nil {
		return o, false
	}
	for i, earlier := range d.earlier {
		var p pass[V]
		if json.Unmarshal(earlier.Pass, &p) != nil {
			continue
		}
		seal, ok := d.memory.seal(ctx, s, earlier.Pass, p.Questions)
		if !ok || !hmac.Equal(seal, earlier.Seal) {
			continue
		}
		d.current = append(d.current, earlier)
		// Passes are needed in the order in which they were made, so this one is the least likely next.
		d.earlier = append(slices.Delete(d.earlier, i, i+1), earlier)
		for _, why := range p.StandIns {
			s.tree.noteStandIn(why)
		}
		return p.outcome(s), true
	}
	return o, false
}

func (p pass[V]) outcome(s sitting) outcome[V] {
	o := outcome[V]{verdict: p.Verdict, asked: p.Questions.asked(), passivity: p.Passivity, compiles: true, classes: p.Classes}
	o.trusted, _ = p.Trusted.value.(*pcore.Hash)
	for _, e := range p.Exports {
		params, _ := e.Params.value.(*pcore.Hash)
		o.exports = append(o.exports, catalog.Export{
			Ref: catalog.Ref{Type: e.Type, Title: e.Title}, Host: s.host.Name, Environment: s.tree.name,
			Tags: e.Tags, Params: params, File: e.File, Line: e.Line,
		})
	}
	return o
}

func (q storedQuestions) asked() (asked questions) {
	for _, collector := range q.Collectors {
		asked.collectors = append(asked.collectors, catalog.Query{Type: collector.Type, Where: collector.Left.condition()})
	}
	for _, query := range q.Queries {
		asked.queries = append(asked.queries, query.value)
	}
	return asked
}

// seal asks a pass's questions, and gives a keyed hash of the answers and of its text. It is false if one has no answer.
func (m *Memory) seal(ctx context.Context, s sitting, text []byte, q storedQuestions) ([]byte, bool) {
	seal := m.newSeal()
	_, _ = fmt.Fprintf(seal, "%x %q %d %s", m.premises, s.host.Name, len(text), text)

	c := &Compiled{Tree: s.tree, Host: s.host}
	request, peers := c.request(s.snapshot, s.how)
	fingerprint, ok := s.tree.Env.Fingerprint(ctx, request, q.Inputs)
	if !ok || sealAnswers(seal, peers, q.asked()) != nil {
		return nil, false
	}
	_, _ = seal.Write(fingerprint)
	// The mesh warns of exports that it holds back.
	for _, warning := range c.Warnings {
		_, _ = fmt.Fprintf(seal, "%q", warning.Message)
	}
	for _, cipher := range q.Ciphers {
		_, _ = fmt.Fprintf(seal, "%q", m.eyamlAnswer(ctx, s.tree, cipher))
	}
	for _, query := range q.Facts {
		_, _ = fmt.Fprintf(seal, "%q", factAnswer(s.host.Facts, query))
	}
	return seal.Sum(nil), true
}

func sealAnswers(seal hash.Hash, p peers, asked questions) error {
	for _, q := range asked.collectors {
		exports, err := p.Collect(q)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintln(seal, len(exports))
		for _, e := range exports {
			_, _ = fmt.Fprintf(seal, "%q %q %q %d %q", e.Host, e.Title, e.File, e.Line, pcore.Inspect(e.Params))
		}
	}
	for _, q := range asked.queries {
		rows, err := p.Query(q)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(seal, "%q", pcore.Inspect(rows))
	}
	return nil
}

type storedExport struct {
	Type   string      `json:"type"`
	Title  string      `json:"title"`
	Tags   []string    `json:"tags"`
	Params storedValue `json:"params"`
	File   string      `json:"file"`
	Line   int         `json:"line"`
}

// storedCondition is a catalog.Condition. With Type, it is a collector, whose condition is Left.
type storedCondition struct {
	Type      string           `json:"type,omitempty"`
	Op        catalog.Operator `json:"op,omitempty"`
	Attribute string           `json:"attribute,omitempty"`
	Value     *storedValue     `json:"value,omitempty"`
	Left      *storedCondition `json:"left,omitempty"`
	Right     *storedCondition `json:"right,omitempty"`
}

func storeCondition(c *catalog.Condition) *storedCondition {
	if c == nil {
		return nil
	}
	stored := &storedCondition{Op: c.Op, Attribute: c.Attribute, Left: storeCondition(c.Left), Right: storeCondition(c.Right)}
	if c.Value != nil && c.Value != pcore.Undef {
		stored.Value = &storedValue{c.Value}
	}
	return stored
}

func (s *storedCondition) condition() *catalog.Condition {
	if s == nil {
		return nil
	}
	c := &catalog.Condition{Op: s.Op, Attribute: s.Attribute, Value: pcore.Undef, Left: s.Left.condition(), Right: s.Right.condition()}
	if s.Value != nil {
		c.Value = s.Value.value
	}
	return c
}

// storedValue is a value that JSON gives back just as it was. Any other, such as a Sensitive, fails to be written.
type storedValue struct{ value pcore.Value }

func (s storedValue) MarshalJSON() ([]byte, error) {
	text := pcore.JSON(pcore.Redact(s.value))
	again, err := pcore.ParseJSON(text)
	if err != nil || !pcore.Identical(again, s.value) {
		return nil, errors.New("the value is not plain data")
	}
	return text, nil
}

func (s *storedValue) UnmarshalJSON(text []byte) (err error) {
	s.value, err = pcore.ParseJSON(bytes.Clone(text))
	return err
}
