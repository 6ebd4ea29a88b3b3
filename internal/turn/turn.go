// Package turn has the words that the policy, the daemon and the commands share about
// turns: the places that let only so many hosts change a resource at once.
package turn

import (
	"slices"
	"time"

	"example.com/pullet/internal/puppet/catalog"
)

// Rule is one entry of the policy's section, as it concerns one host.
type Rule struct {
	Name      string
	Resources []catalog.Ref
	AtMost    int
	Health    string        // a shell command, or ""
	Timeout   time.Duration // how long a run waits for Health
	Lock      string        // a path in Vault
	Member    bool          // the host is among those that take this turn

	// Unreadable is why the policy was refused, for a rule that only stands in for its turns. Its resources wait.
	Unreadable string
}

// Lists reports whether the rule names a resource, by its title or by its name.
func (r Rule) Lists(resource catalog.Ref, name string) bool {
	return slices.Contains(r.Resources, resource) || slices.Contains(r.Resources, catalog.Ref{Type: resource.Type, Title: name})
}

// Covers reports whether the rule lists a resource, or anything that it is a part of.
func (r Rule) Covers(resource catalog.Ref, name string, within []catalog.Ref) bool {
	isListed := func(whole catalog.Ref) bool { return slices.Contains(r.Resources, whole) }
	return r.Lists(resource, name) || slices.ContainsFunc(within, isListed)
}

// Claim is a host that holds a place, or waits for one.
type Claim struct {
	Host     string    `json:"host"`
	Resource string    `json:"resource"`
	Since    time.Time `json:"since"`
}

// Standing is who holds the places of one turn, and who waits.
type Standing struct {
	Name    string  `json:"name"`
	AtMost  int     `json:"at_most"`
	Lock    string  `json:"lock"`
	Holders []Claim `json:"holders"`
	Waiters []Claim `json:"waiters"`
	Error   string  `json:"error,omitempty"` // why the holders are not known
}
