package lib

import (
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

var (
	gemModule        = module("Gem")
	versionClass     = class("Gem::Version", ruby.ObjectClass, ruby.Comparable)
	requirementClass = class("Gem::Requirement", ruby.ObjectClass)
)

func init() {
	gemModule.Define(func(t *table) {
		t.Nest(versionClass, requirementClass)
		t.Static("win_platform?", 0, 0, constant(ruby.False))
	})
	versionClass.Define(defineVersion)
	requirementClass.Define(defineRequirement)
	ruby.Export(gemModule)
	ruby.Provide("rubygems rubygems/version")
}

type version string

func (v version) HashKey() string { return string(v) }

func isVersion(in *interp, s string) bool {
	ok, err := rbregexp.MustCompile(`\A\s*(\d+(?>\.[0-9a-zA-Z]+)*(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?)?\s*\z`, 0).MatchString(s)
	checkMatch(in, err)
	return ok
}

func parseVersion(in *interp, v value) version {
	s := in.ToS(v)
	if !isVersion(in, s) {
		in.Raise(ruby.ArgumentError, "Malformed version number string %s", s)
	}
	if s = strings.TrimSpace(s); s == "" {
		return "0"
	}
	return version(strings.ReplaceAll(s, "-", ".pre."))
}

// segments lists the runs of digits, as Integers, and of letters.
func (v version) segments() (all []value) {
	for part := range strings.SplitSeq(string(v), ".") {
		for part != "" {
			n := 1
			for n < len(part) && isDigit(part[n]) == isDigit(part[0]) {
				n++
			}
			if all = append(all, str(part[:n])); isDigit(part[0]) {
				all[len(all)-1] = leadingInteger(part[:n], 10)
			}
			part = part[n:]
		}
	}
	return all
}

// release returns the segments before the first letters.
func (v version) release() []value {
	all := v.segments()
	if i := slices.IndexFunc(all, func(s value) bool { return !isInteger(s) }); i >= 0 {
		return all[:i]
	}
	return all
}

// canonical drops the zeros that end the release.
func (v version) canonical() []value {
	release := v.release()
	rest := v.segments()[len(release):]
	for len(release) > 1 && release[len(release)-1] == ruby.Int(0) {
		release = release[:len(release)-1]
	}
	return append(release, rest...)
}

func (v version) compare(in *interp, other version) int {
	a, b := v.canonical(), other.canonical()
	for i := range max(len(a), len(b)) {
		switch x, y := orElse(at(a, i), ruby.Int(0)), orElse(at(b, i), ruby.Int(0)); {
		case isInteger(x) && !isInteger(y):
			return 1
		case isInteger(y) && !isInteger(x):
			return -1
		case !in.Equal(x, y):
			return compare(in, x, y)
		}
	}
	return 0
}

func versionOf(in *interp, segments []value) version {
	return version(in.ToS(in.Send(list(segments...), "join", str("."))))
}

func (v version) bump(in *interp) version {
	release := v.release()
	release = release[:max(len(release)-1, 1)]
	release[len(release)-1] = add(release[len(release)-1], ruby.Int(1))
	return versionOf(in, release)
}

func defineVersion(t *table) {
	t.Static("new create", 1, 1, func(c *call) value { return instance(c, parseVersion(c.Interp, c.Args[0])) })
	t.Static("correct?", 1, 1, func(c *call) value { return ruby.Bool(isVersion(c.Interp, c.ToS(c.Args[0]))) })
	t.Def("to_s version", 0, 0, func(c *call) value { return str(string(state[version](c))) })
	t.Def("inspect", 0, 0, func(c *call) value { return str(`#<Gem::Version "` + string(state[version](c)) + `">`) })
	t.Def("segments", 0, 0, func(c *call) value { return list(state[version](c).segments()...) })
	t.Def("prerelease?", 0, 0, func(c *call) value { return ruby.Bool(slices.ContainsFunc([]byte(state[version](c)), isLetter)) })
	t.Def("release", 0, 0, func(c *call) value {
		return ruby.NewObject(versionClass, versionOf(c.Interp, state[version](c).release()))
	})
	t.Def("bump", 0, 0, func(c *call) value { return ruby.NewObject(versionClass, state[version](c).bump(c.Interp)) })
	t.Def("<=>", 1, 1, func(c *call) value {
		if s, ok := c.Args[0].(*ruby.String); !c.IsA(c.Args[0], versionClass) && (!ok || !isVersion(c.Interp, s.Text())) {
			return nil
		}
		return ruby.Int(state[version](c).compare(c.Interp, parseVersion(c.Interp, c.Args[0])))
	})
}

type constraint struct {
	operator string
	version  version
}

func (k constraint) allows(in *interp, v version) bool {
	switch order := v.compare(in, k.version); k.operator {
	case "~>":
		return order >= 0 && versionOf(in, v.release()).compare(in, k.version.bump(in)) < 0
	case "=":
		return order == 0
	default:
		return ruby.Truthy(in.Send(ruby.Int(order), k.operator, ruby.Int(0)))
	}
}

func defineRequirement(t *table) {
	t.Static("new create", 0, many, func(c *call) value {
		var all []constraint
		texts := list()
		flatten(c.Interp, texts, c.Args, -1)
		for _, item := range texts.Items {
			s := strings.TrimSpace(c.ToS(item))
			number := strings.TrimLeft(s, "=!<>~")
			operator := s[:len(s)-len(number)]
			if operator == "" {
				operator = "="
			}
			if !hasWord("= != < > <= >= ~>", operator) || number == "" || !isVersion(c.Interp, number) {
				c.Raise(ruby.ArgumentError, "Illformed requirement [%s]", c.Inspect(item))
			}
			all = append(all, constraint{operator, parseVersion(c.Interp, str(number))})
		}
		return instance(c, all)
	})
	t.Def("satisfied_by? === =~", 1, 1, func(c *call) value {
		v := parseVersion(c.Interp, c.Args[0])
		return ruby.Bool(!slices.ContainsFunc(state[[]constraint](c), func(k constraint) bool { return !k.allows(c.Interp, v) }))
	})
}
