package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/turn"
	"example.com/pullet/mesh/internal/pql"
	"example.com/pullet/mesh/internal/record"
)

// Turn limits how many hosts change some resources at once. A host must meet each of Hosts and Where that is given.
type Turn struct {
	Name      string        `yaml:"name"`
	Hosts     Patterns      `yaml:"hosts"`
	Where     pql.Where     `yaml:"where"`
	Resources []Reference   `yaml:"resources"`
	AtMost    Places        `yaml:"at_most"`
	Health    string        `yaml:"health"`
	Timeout   time.Duration `yaml:"timeout"`
	Lock      string        `yaml:"lock"`
}

const defaultTurnTimeout = 5 * time.Minute

// Places is how many hosts may go at once. It is 0 only where the key is left out.
type Places int

// UnmarshalText reads a whole number of 1 or more.
func (p *Places) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || n < 1 {
		return fmt.Errorf("a turn needs an 'at_most' of 1 or more, not %q", text)
	}
	*p = Places(n)
	return nil
}

// Reference names one resource, which may be of a defined type.
type Reference catalog.Ref

// UnmarshalText reads Service[mariadb], with or without quotes around the title.
func (r *Reference) UnmarshalText(text []byte) error {
	ref, wellFormed := catalog.ParseRef(strings.TrimSpace(string(text)))
	ref.Title = strings.Trim(ref.Title, `'" `)
	if !wellFormed || ref.Title == "" {
		return fmt.Errorf("%q is not a resource, such as Service[mariadb]", text)
	}
	if ref.Type == "Class" || ref.Type == "Stage" {
		return fmt.Errorf("%s only contains resources: name the one that needs a turn, such as its Service", text)
	}
	*r = Reference(ref)
	return nil
}

// completeTurns checks the section. It gives the facts that hosts must publish for it.
func completeTurns(turns []Turn) (facts []string, err error) {
	for i := range turns {
		t := &turns[i]
		t.Lock = strings.Trim(t.Lock, "/ ")
		if t.Name == "" {
			return nil, fmt.Errorf("turns: entry %d needs a 'name'", i+1)
		}
		if err := t.check(turns[:i]); err != nil {
			return nil, fmt.Errorf("turns: '%s' %w", t.Name, err)
		}
		facts = append(facts, t.Where.Facts...)
	}
	return facts, nil
}

func (t *Turn) check(earlier []Turn) error {
	switch {
	case len(t.Hosts) == 0 && !t.Where.IsSet():
		return errors.New("needs 'hosts', a list of certnames or patterns, or 'where'")
	case len(t.Resources) == 0:
		return errors.New("needs 'resources', such as ['Service[mariadb]']")
	case t.Timeout < 0:
		return errors.New("cannot have a negative 'timeout'")
	case !strings.Contains(t.Lock, "/data/") || strings.Contains(t.Lock, "?"):
		return errors.New("needs a 'lock' in Vault's KV version 2, such as secret/data/pullet/database; without Vault, set 'splay' instead")
	case slices.ContainsFunc(earlier, func(other Turn) bool { return other.Name == t.Name || other.Lock == t.Lock }):
		return errors.New("has the name or the lock of an earlier one")
	}
	return nil
}

// TurnsOf gives the rules as they concern a host. Where its record is missing, or cannot
// answer 'where' yet, it counts as a member: a needless wait is better than a second restart.
func (p *Policy) TurnsOf(host string, own *record.Record) (rules []turn.Rule) {
	for _, t := range p.Turns {
		named := len(t.Hosts) == 0 || t.Hosts.Match(host)
		ruledOut := t.Where.IsSet() && own != nil && !t.Where.Unsure(own) && t.Where.Choose([]*record.Record{own}) == nil
		rule := turn.Rule{
			Name: t.Name, AtMost: cmp.Or(int(t.AtMost), 1), Health: strings.TrimSpace(t.Health),
			Timeout: cmp.Or(t.Timeout, defaultTurnTimeout), Lock: t.Lock, Member: named && !ruledOut,
		}
		for _, reference := range t.Resources {
			rule.Resources = append(rule.Resources, catalog.Ref(reference))
		}
		rules = append(rules, rule)
	}
	return rules
}
