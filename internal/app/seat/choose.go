package seat

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/pullet/mesh"
)

// Choice picks hosts. With both parts, a host must match both; with neither, every host matches.
type Choice struct {
	Globs []string
	Where string // a PQL condition on the inventory
}

func (c Choice) matches(name string) bool {
	return c.Globs == nil || slices.ContainsFunc(c.Globs, func(glob string) bool {
		matched, _ := path.Match(glob, name) // Choose has checked it
		return matched
	})
}

// Choose gives the hosts that match, and those of which it cannot tell because they did not answer.
func (s *Seat) Choose(ctx context.Context, c Choice) (chosen []mesh.Host, undecided []mesh.Unanswered, err error) {
	for _, glob := range c.Globs {
		if _, err := path.Match(glob, ""); err != nil {
			return nil, nil, fmt.Errorf("%q is not a pattern such as 'web*'", glob)
		}
	}
	hosts, err := s.Fleet(ctx)
	if err != nil {
		return nil, nil, err
	}
	hosts = slices.DeleteFunc(hosts, func(h mesh.Host) bool { return !c.matches(h.Name) })
	if strings.TrimSpace(c.Where) == "" {
		return hosts, nil, nil
	}
	result, err := s.Query(ctx, "inventory[certname] { "+c.Where+"\n}")
	if err != nil {
		return nil, nil, fmt.Errorf("--where: %w", err)
	}
	holds := map[string]bool{}
	for _, raw := range result.Rows {
		var row struct{ Certname string }
		if err := json.Unmarshal(raw, &row); err != nil {
			return nil, nil, err
		}
		holds[row.Certname] = true
	}
	for _, host := range result.Unanswered {
		if !host.Published && c.matches(host.Name) {
			undecided = append(undecided, host)
		}
	}
	return slices.DeleteFunc(hosts, func(h mesh.Host) bool { return !holds[h.Name] }), undecided, nil
}
