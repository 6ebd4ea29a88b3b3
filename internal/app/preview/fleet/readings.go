package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/secrets"
)

// readings is what a host's verdict depends on, beyond the compiler's own record and the other hosts.
type readings struct {
	inputs   []compiler.Input // of validation
	facts    []string         // the queries that validation has put to the facts, or allFacts
	ciphers  []cipher
	standIns []string
	// unrepeatable is set if something was read that cannot be asked again.
	unrepeatable bool
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// noteRead is told of each thing of this machine's that validation is about to read.
func (c *Compiled) noteRead(kind, name string) {
	// A link that leads nowhere is a valid source, but its digest is that of no file at all.
	_, linkErr := os.Readlink(name)
	if linkErr == nil {
		_, err := os.Stat(name)
		c.read.unrepeatable = c.read.unrepeatable || err != nil
	}
	isPlaced := filepath.IsAbs(name) || kind == "environment variable"
	input, repeatable := c.Tree.Env.Note(kind, name)
	c.read.inputs = append(c.read.inputs, input)
	c.read.unrepeatable = c.read.unrepeatable || !repeatable || !isPlaced
}

// allFacts stands, among queries, for the list of facts.
const allFacts = ""

// notedFacts is a host's facts as validation sees them. It is an applier.Facter and a pcore.HashSource.
type notedFacts struct {
	*facts.Set
	read *readings
}

func (f notedFacts) note(query string) { f.read.facts = appendNew(f.read.facts, query) }

func (f notedFacts) Value(query string) (pcore.Value, error) {
	f.note(query)
	return f.Set.Value(query)
}

func (f notedFacts) Defines(name string) bool {
	f.note(allFacts)
	return f.Set.Defines(name)
}

func (f notedFacts) Get(name string) (pcore.Value, bool) {
	f.note(name)
	v, ok, err := f.Fact(name)
	return v, ok && err == nil
}

func (f notedFacts) Keys() []string {
	f.note(allFacts)
	return f.Names()
}

// factAnswer covers each way in which notedFacts could have been asked a query.
func factAnswer(set *facts.Set, query string) string {
	if query == allFacts {
		return fmt.Sprintf("%q", set.Names())
	}
	written := func(v pcore.Value) string {
		if v == nil {
			return ""
		}
		return pcore.Inspect(v)
	}
	byPath, pathErr := set.Value(query)
	byName, _, nameErr := set.Fact(query)
	return fmt.Sprint(written(byPath), pathErr, written(byName), nameErr)
}

// cipher is an encrypted text of the repo's that a compile has looked up. The file that holds
// it is an input already, but what it decrypts to also depends on the key that this machine has.
type cipher struct {
	Options string `json:"options"` // of its level in hiera.yaml, as JSON
	Text    string `json:"text"`
}

// noteCiphers wraps the eyaml backend.
func (c *Compiled) noteCiphers(eyaml compiler.Backend) compiler.Backend {
	return func(key string, options *pcore.Hash, lookup compiler.BackendContext) (pcore.Value, bool, error) {
		v, found, err := eyaml(key, options, lookup)
		if !found {
			return v, found, err
		}
		data, _ := lookup.Data() // the backend has just read it
		raw, _ := data.Field(key)
		pcore.Holds(raw, func(part pcore.Value) bool {
			if text, isText := part.(pcore.String); isText && strings.Contains(string(text), "ENC[") {
				portable := options.Clone()
				portable.Set(pcore.String("path"), pcore.String(""))
				c.read.ciphers = appendNew(c.read.ciphers, cipher{string(pcore.JSON(portable)), string(text)})
			}
			return false
		})
		return v, found, err
	}
}

// eyamlAnswer gives what a cipher stands for on this machine, once for all hosts.
func (m *Memory) eyamlAnswer(ctx context.Context, t *Tree, c cipher) string {
	if known, ok := m.decrypted.Load(c); ok {
		return known.(string)
	}
	parsed, _ := pcore.ParseJSON([]byte(c.Options)) // a damaged one fails its seal
	options, _ := parsed.(*pcore.Hash)
	standIn := secrets.StandIn{Store: t.secrets, Used: func(string) {}}
	v, _, err := standIn.Eyaml(loneKey, options, loneValue{ctx, t, c.Text})
	answer := fmt.Sprint(err)
	if err == nil && v != nil {
		answer = pcore.Inspect(v)
	}
	m.decrypted.Store(c, answer)
	return answer
}

const loneKey = "key"

// loneValue shows a backend a data file that has one text, under loneKey. It is a compiler.BackendContext.
type loneValue struct {
	ctx  context.Context
	tree *Tree
	text string
}

func (l loneValue) Context() context.Context                       { return l.ctx }
func (l loneValue) Secret(text string)                             { l.tree.Mask.Add(text) }
func (l loneValue) Explain(string)                                 {}
func (l loneValue) Interpolate(v pcore.Value) (pcore.Value, error) { return v, nil }

func (l loneValue) Data() (*pcore.Hash, error) {
	return pcore.HashOf(pcore.String(loneKey), pcore.String(l.text)), nil
}
