package fleet

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/identity"
)

// casting is a host to make up.
type casting struct {
	name       string
	extensions []identity.Extension // nil for a host with no certificate
}

// extensionsOf merges what the trees read of certificates.
func extensionsOf(trees []*Tree) (all []compiler.Extension) {
	for _, t := range trees {
		for _, e := range t.Env.Extensions() {
			i := slices.IndexFunc(all, func(known compiler.Extension) bool { return known.Name == e.Name })
			if i < 0 {
				all = append(all, e)
				continue
			}
			all[i].Values = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[i].Values, e.Values))))
		}
	}
	return all
}

// roleExtension picks the one that chooses a host's role: pp_role, or else the one with the most values.
func roleExtension(extensions []compiler.Extension) (role compiler.Extension) {
	for _, e := range extensions {
		if e.Name == "pp_role" && e.Values != nil {
			return e
		}
		if len(e.Values) > len(role.Values) {
			role = e
		}
	}
	return role
}

// cast gives the hosts to make up: one for each name, and one for each role in place of the default node's.
func cast(names []string, extensions []compiler.Extension) (hosts []casting) {
	role := roleExtension(extensions)
	certificate := func(value string) []identity.Extension {
		given := []identity.Extension{{Name: role.Name, Value: value}}
		for _, other := range extensions {
			if other.Name != role.Name && other.Values != nil {
				given = append(given, identity.Extension{Name: other.Name, Value: other.Values[0]})
			}
		}
		return given
	}
	for _, name := range names {
		if name != defaultHost || role.Values == nil {
			hosts = append(hosts, casting{name: name})
			continue
		}
		for _, value := range role.Values {
			taken := func(name string) bool {
				return slices.ContainsFunc(hosts, func(h casting) bool { return h.name == name })
			}
			name := "role-" + hostLabel(value) + madeUpDomain
			for n := 2; taken(name); n++ {
				name = fmt.Sprintf("role-%s-%d%s", hostLabel(value), n, madeUpDomain)
			}
			hosts = append(hosts, casting{name, certificate(value)})
		}
	}
	return hosts
}

// hostLabel makes a role fit in a host's name.
func hostLabel(role string) string {
	isOther := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return strings.Join(strings.FieldsFunc(strings.ToLower(role), isOther), "-")
}

// needsCertificates says that the repo depends on what made-up hosts cannot show: each real host's certificate.
func needsCertificates(t *Tree, hosts []casting) (found []Finding) {
	for _, e := range t.Env.Extensions() {
		var tried []string
		for _, h := range hosts {
			for _, given := range h.extensions {
				if given.Name == e.Name && !slices.Contains(tried, given.Value) {
					tried = append(tried, given.Value)
				}
			}
		}
		outcome := "No host could be made up with a value for it"
		if tried != nil {
			outcome = "Hosts were made up with " + strings.Join(tried, ", ")
		}
		problem := diag.Errorf(e.At, "The repo depends on the certificate extension %s, which each host must have. %s", e.Name, outcome)
		problem.Hint = "Give each host identity or trusted_extensions; 'pullet init --from-agent' does. With --facts-dir, the real hosts' values are checked."
		found = append(found, t.Paths().Findings(Warning, compiler.CodeNoExtensions, problem)...)
	}
	return found
}
