package fleet

import (
	"bytes"
	"context"
	"crypto/hmac"
	"encoding/json"
	"fmt"
	"hash"
	"slices"
	"strings"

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
	garbled := bytes.Contains(text, []byte(`\ufffd`))
	if err != nil || garbled || s.tree.isNamedIn(text) || holdsSecret(text, NewSecrets(s.tree.Mask, c.Result.Catalog)) {
		return
	}
	if seal, ok := d.memory.seal(ctx, s, text, p.Questions); ok {
		d.current, d.changed = append(d.current, sealed{text, seal}), true
	}
}

// isNamedIn reports whether a JSON text has a path inside the tree, which would lead elsewhere from the next checkout.
func (t *Tree) isNamedIn(text []byte) bool {
	quoted, _ := json.Marshal(t.Dir + "/") // a string always encodes
	return bytes.Contains(text, bytes.Trim(quoted, `"`))
}

// holdsSecret looks at each string of a JSON text, as it was before it was quoted.
func holdsSecret(text []byte, secrets *Secrets) bool {
	if secrets.none() {
		return false
	}
	for rest := string(text); ; {
		_, rest, _ = strings.Cut(rest, `"`)
		if rest == "" {
			return false
		}
		quoted, hasEscapes := quotedPrefix(rest)
		rest = rest[len(quoted)+1:]
		if !hasEscapes && secrets.InText(quoted) {
			return true
		}
		if hasEscapes {
			plain, err := pcore.ParseJSON([]byte(`"` + quoted + `"`))
			if err != nil || secrets.In("", "", plain) {
				return true
			}
		}
	}
}

// quotedPrefix gives the text before the quote that ends a JSON string, which must be there.
func quotedPrefix(text string) (quoted string, hasEscapes bool) {
	end := 0
	for ; text[end] != '"'; end++ {
		if text[end] == '\\' {
			hasEscapes = true
			end++
		}
	}
	return text[:end], hasEscapes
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
		if !d.memory.holds(ctx, s, earlier, p.Questions) {
			continue
		}
		d.current, d.lastAsked = append(d.current, earlier), p.Questions
		// Passes are needed in the order in which they were made, so this one is the least likely next.
		d.earlier = append(slices.Delete(d.earlier, i, i+1), earlier)
		for _, why := range p.StandIns {
			s.tree.noteStandIn(why)
		}
		return p.outcome(s), true
	}
	return o, false
}

func (m *Memory) holds(ctx context.Context, s sitting, earlier sealed, q storedQuestions) bool {
	seal, ok := m.seal(ctx, s, earlier.Pass, q)
	return ok && hmac.Equal(seal, earlier.Seal)
}

// lastRecalledHolds reports whether the pass that recall has just given is also right for another tree.
func (d *dossier) lastRecalledHolds(ctx context.Context, s sitting) bool {
	return d.memory.holds(ctx, s, d.current[len(d.current)-1], d.lastAsked)
}

func (p pass[V]) outcome(s sitting) outcome[V] {
	o := outcome[V]{verdict: p.Verdict, passivity: p.Passivity}
	o.asked, o.compiles, o.classes = p.Questions.asked(), true, p.Classes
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
