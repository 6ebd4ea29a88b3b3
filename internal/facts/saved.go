package facts

import (
	"errors"
	"fmt"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// fromDocument finds the facts in a saved hash. It may be them, or wrap them as Puppet's cache (name, values),
// PuppetDB's export (certname, values), its inventory (certname, facts) or its factsets (certname, facts.data) do.
func fromDocument(path string, document *pcore.Hash) (*Set, error) {
	document = unwrap(document)
	name, named := textField(document, "certname")
	inner, wrapped := hashField(document, "values")
	if named && !wrapped {
		inner, wrapped = hashField(document, "facts")
	} else if !named {
		name, named = textField(document, "name")
	}
	if !named || !wrapped {
		if why := whyNotFacts(document); why != "" {
			return nil, diag.Errorf(diag.At(path, 0), "This is not one host's facts: %s", why)
		}
		return saved(document, ""), nil
	}
	// A factset's facts are a link, and rows only if the query expanded them.
	if _, linked := inner.Field("href"); linked && inner.Len() <= 2 {
		data, _ := inner.Field("data")
		rows, _ := data.(pcore.Array)
		var err error
		if inner, err = factsOfRows(rows); err != nil {
			return nil, diag.Errorf(diag.At(path, 0), "The PuppetDB factset of %s cannot be read: %w", name, err)
		}
	}
	if trusted, ok := hashField(document, "trusted"); ok {
		inner = inner.Clone()
		inner.Set(pcore.String("trusted"), trusted)
	}
	return saved(inner, name), nil
}

// fromRows makes a document of PuppetDB's answer to a query: one for a host, or one row for each of its facts.
func fromRows(rows pcore.Array) (pcore.Value, error) {
	var certname string
	if len(rows) == 1 {
		only, _ := rows[0].(*pcore.Hash)
		if inner := unwrap(only); inner != only {
			return inner, nil
		}
	}
	for i, row := range rows {
		fields, _ := row.(*pcore.Hash)
		name, ok := textField(fields, "certname")
		switch {
		case !ok:
			return nil, errors.New("expected a hash of facts, got Array")
		case i > 0 && name != certname:
			return nil, fmt.Errorf("it has PuppetDB's rows for both %s and %s, but a file holds one host's facts", certname, name)
		}
		if _, isFact := fields.Field("value"); !isFact && len(rows) == 1 {
			return fields, nil
		}
		certname = name
	}
	values, err := factsOfRows(rows)
	return pcore.HashOf(pcore.String("certname"), pcore.String(certname), pcore.String("values"), values), err
}

func factsOfRows(rows pcore.Array) (*pcore.Hash, error) {
	if len(rows) == 0 {
		return nil, errors.New("it holds no facts")
	}
	values := pcore.NewHash(len(rows))
	for _, row := range rows {
		fields, _ := row.(*pcore.Hash)
		name, named := textField(fields, "name")
		value, valued := fields.Field("value")
		if !named || !valued {
			return nil, errors.New("a row of PuppetDB's has no name and value")
		}
		if _, isPart := fields.Field("path"); isPart {
			return nil, errors.New("it has the rows of PuppetDB's fact-contents: ask for its facts instead")
		}
		values.Set(pcore.String(name), value)
	}
	return values, nil
}

func textField(h *pcore.Hash, key string) (string, bool) {
	v, _ := h.Field(key)
	text, ok := v.(pcore.String)
	return string(text), ok
}

func hashField(h *pcore.Hash, key string) (*pcore.Hash, bool) {
	v, _ := h.Field(key)
	inner, ok := v.(*pcore.Hash)
	return inner, ok
}
