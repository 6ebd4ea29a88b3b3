package pql

import (
	"fmt"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/record"
)

// Where chooses hosts by a condition on the inventory, such as `facts.os.family = "Debian"`. The zero value chooses none.
type Where struct {
	Text  string
	Facts []string // the dotted paths of the facts that it reads, which hosts must publish

	query pcore.Value
}

// ParseWhere reads a condition, and checks that hosts' records can answer it.
func ParseWhere(text string) (Where, error) {
	if len(text) > maxText {
		return Where{}, fmt.Errorf("the condition is longer than %d MiB", maxText>>20)
	}
	condition, err := parseCondition(text)
	if err != nil {
		return Where{}, err
	}
	query := node("from", pcore.String("inventory"), node("extract", pcore.String("certname"), condition))
	needs, err := NeedsOf(query)
	if err != nil {
		return Where{}, err
	}
	if _, err := Run(query, nil, needs.Facts.Names); err != nil {
		return Where{}, err
	}
	return Where{Text: text, Facts: needs.Facts.Names, query: query}, nil
}

// UnmarshalText reads a condition from a settings file.
func (w *Where) UnmarshalText(text []byte) (err error) {
	*w, err = ParseWhere(string(text))
	return err
}

// IsSet reports whether there is a condition.
func (w Where) IsSet() bool { return w.query != nil }

// Choose returns the records that meet the condition, in their order.
func (w Where) Choose(records []*record.Record) (chosen []*record.Record) {
	if !w.IsSet() {
		return nil
	}
	result, err := Run(w.query, records, w.Facts)
	if err != nil {
		return nil // ParseWhere ran it, so only a regular expression can have run out of time
	}
	for _, r := range records {
		if result.Sources[r] > 0 {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// Unsure reports whether a host has yet to publish a fact that the condition reads, so that Choose cannot judge it.
func (w Where) Unsure(r *record.Record) bool {
	return len(w.Facts) > 0 && lacksAny(r.Host.Inventory(false).FactNames, w.Facts)
}
