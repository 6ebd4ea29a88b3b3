package compiler

import (
	"context"
	"encoding/binary"

	"example.com/pullet/compiler/internal/input"
)

// Input names something that a compile has read, in a form that can be stored and asked about in another process.
// It holds nothing of what was found there.
type Input struct {
	Kind string   `json:"kind"`
	Name string   `json:"name,omitempty"` // for a path inside the environment, relative to that
	Fact []string `json:"fact,omitempty"` // the way to a fact or to a part of one
}

// Inputs lists what the compile read, other than through the Request's Exports, Functions and Backends.
// It is false unless the Request had Record set, and for a compile that cannot be repeated.
func (r *Result) Inputs() ([]Input, bool) {
	record := r.compile.Record()
	if record == nil || record.Unrepeatable != "" {
		return nil, false
	}
	inputs := make([]Input, 0, len(record.Inputs))
	for _, i := range record.Inputs {
		switch i.Kind {
		case input.Exports, input.Call, input.Secret:
		case input.Fact, input.FactNames:
			inputs = append(inputs, Input{Kind: string(i.Kind), Fact: i.Question.([]string)})
		default:
			inputs = append(inputs, Input{Kind: string(i.Kind), Name: i.Name})
		}
	}
	return inputs, true
}

// Note makes an Input of a "file", the "presence of" one, or anything else that Ruby code notes, for a caller
// that is about to read it. It is false for what would not read the same twice.
func (e *Environment) Note(kind, name string) (Input, bool) {
	name = e.files.Portable(name)
	_, repeatable := e.files.Digest(input.Kind(kind), name)
	return Input{Kind: kind, Name: name}, repeatable
}

// Fingerprint gives bytes that differ if any of the inputs does, in any process of one binary. It is false if one cannot be read.
// An input may be a secret that is easy to guess, so only a keyed hash of the fingerprint may be stored.
func (e *Environment) Fingerprint(ctx context.Context, req Request, inputs []Input) ([]byte, bool) {
	req.Record = false
	c := e.prepare(ctx, req)
	fingerprint := make([]byte, 0, 8*len(inputs))
	for _, i := range inputs {
		kind := input.Kind(i.Kind)
		isCallers := kind == input.Exports || kind == input.Call || kind == input.Secret
		if isCallers || kind == input.Fact && len(i.Fact) == 0 {
			return nil, false // Inputs never gives such a one
		}
		digest, ok := c.AskAgain(input.Input{Kind: kind, Name: i.Name, Question: i.Fact})
		if !ok {
			return nil, false
		}
		fingerprint = binary.LittleEndian.AppendUint64(fingerprint, uint64(digest))
	}
	return fingerprint, true
}
