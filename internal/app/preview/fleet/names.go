package fleet

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/ruby/rbregexp"
)

const (
	madeUpDomain = ".example.test"
	defaultHost  = "default" + madeUpDomain
)

// nodeNames gives a host name for each node definition, such that no other definition takes it first.
func nodeNames(nodes []compiler.Node) (names []string, unmatched []compiler.Node) {
	patterns := make([]*rbregexp.Regexp, len(nodes))
	for i, node := range nodes {
		if node.Name == "" {
			patterns[i], _ = rbregexp.Compile(node.Pattern, 0) // a bad one fails each compile
		}
	}
	reaches := func(name string) int {
		if i := slices.IndexFunc(nodes, func(n compiler.Node) bool { return n.Name == name }); i >= 0 {
			return i
		}
		for i, pattern := range patterns {
			if pattern != nil {
				if matched, _ := pattern.MatchString(name); matched {
					return i
				}
			}
		}
		return slices.IndexFunc(nodes, func(n compiler.Node) bool { return n.Name == "default" })
	}
	for i, node := range nodes {
		candidates := []string{node.Name}
		switch node.Name {
		case "":
			candidates = candidatesFor(node.Pattern)
		case "default":
			candidates = []string{defaultHost, "other.invalid", "x"}
		}
		if at := slices.IndexFunc(candidates, func(name string) bool { return reaches(name) == i }); at >= 0 {
			names = append(names, candidates[at])
		} else {
			unmatched = append(unmatched, node)
		}
	}
	return names, unmatched
}

// candidatesFor guesses at host names that match a Ruby pattern, the most natural first.
func candidatesFor(pattern string) (names []string) {
	// Go's parser knows no lookaround. The caller tries each guess against the real pattern.
	plain := regexp.MustCompile(`\(\?<?[=!][^()]*\)`).ReplaceAllString(pattern, "")
	tree, err := syntax.Parse(strings.NewReplacer(`\\`, `\\`, `\Z`, `\z`, `\h`, `[0-9a-f]`, `(?>`, `(?:`).Replace(plain), syntax.Perl)
	if err != nil {
		return nil
	}
	const variants, longest = 8, 253
	for variant := range variants {
		name := strings.ToLower(example(tree, variant))
		if name == "" || name[0] == '.' || name[0] == '-' {
			name = "host" + name
		}
		for _, stem := range []string{name, "a" + name} {
			stem = strings.TrimSuffix(stem, ".")
			if !strings.Contains(stem, ".") {
				names = append(names, stem+madeUpDomain, stem+"1"+madeUpDomain)
			}
			names = append(names, stem, stem+madeUpDomain)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return len(name) > longest })
}

// example writes one text that a pattern matches. Each variant takes other branches and characters.
func example(re *syntax.Regexp, variant int) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		members := inClass(re, "abcdefghijklmnopqrstuvwxyz1234567890-._")
		if members == "" {
			return ""
		}
		return string(members[variant%len(members)])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "." // in a node's pattern it is nearly always a dot that nobody escaped
	case syntax.OpAlternate:
		return example(re.Sub[variant%len(re.Sub)], variant)
	case syntax.OpStar, syntax.OpQuest, syntax.OpPlus, syntax.OpRepeat:
		sub, times := re.Sub[0], re.Min
		numeric := sub.Op == syntax.OpCharClass && inClass(sub, "a1") == "1"
		if times == 0 && (re.Op == syntax.OpPlus || numeric || variant%2 == 1) {
			times = 1
		}
		if sub.Op == syntax.OpAnyChar || sub.Op == syntax.OpAnyCharNotNL {
			return strings.Repeat("a", times)
		}
		return strings.Repeat(example(sub, variant), times)
	case syntax.OpConcat, syntax.OpCapture:
		var text strings.Builder
		for _, sub := range re.Sub {
			text.WriteString(example(sub, variant))
		}
		return text.String()
	}
	return ""
}

// inClass keeps those of the characters that a class holds.
func inClass(class *syntax.Regexp, characters string) string {
	return strings.Map(func(c rune) rune {
		for span := range slices.Chunk(class.Rune, 2) {
			if span[0] <= c && c <= span[1] {
				return c
			}
		}
		return -1
	}, characters)
}
