package turn

import (
	"regexp"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/catalog"
)

// Mentioned finds the resources that follow the word "turns:" in a policy, which need not even be YAML.
func Mentioned(policy string) (resources []catalog.Ref) {
	code := regexp.MustCompile(`(?m)^\s*#.*$`).ReplaceAllString(policy, "")
	_, section, _ := strings.Cut(code, "turns:")
	for _, text := range regexp.MustCompile(`\w+(::\w+)*\[[^\]\n]+\]`).FindAllString(section, -1) {
		if ref, wellFormed := catalog.ParseRef(text); wellFormed {
			ref.Title = strings.Trim(ref.Title, `'" `)
			resources = append(resources, ref)
		}
	}
	return resources
}

// StandIn gives a rule that holds back whatever a refused policy mentions, unless a rule in force lists it.
func StandIn(policy, whyRefused string, inForce []Rule) Rule {
	isListed := func(ref catalog.Ref) bool {
		return slices.ContainsFunc(inForce, func(r Rule) bool { return r.Lists(ref, ref.Title) })
	}
	return Rule{Resources: slices.DeleteFunc(Mentioned(policy), isListed), Member: true, Unreadable: whyRefused}
}
