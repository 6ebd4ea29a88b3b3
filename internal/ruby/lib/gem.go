package lib

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbgem"
)

// Gem is the module of that name.
var Gem = module("Gem")

var (
	versionClass     = class("Gem::Version", ruby.ObjectClass, ruby.Comparable)
	requirementClass = class("Gem::Requirement", ruby.ObjectClass)
	badRequirement   = class("Gem::Requirement::BadRequirementError", ruby.ArgumentError)
)

func init() {
	Gem.Define(func(t *table) {
		t.Nest(versionClass, requirementClass)
		t.Static("win_platform?", 0, 0, constant(ruby.False))
	})
	versionClass.Define(defineVersion)
	requirementClass.Define(defineRequirement)
	ruby.Export(Gem)
	ruby.Provide("rubygems rubygems/version")
}

type version string

func (v version) HashKey() string { return string(v) }

// versionText reads a version, which may have spaces around it. A blank one is 0.
func versionText(in *interp, v value) (text string, valid bool) {
	text = cmp.Or(strings.Trim(in.ToS(v), whitespace), "0")
	return rbgem.Normalize(text), rbgem.Valid(text)
}

func defineVersion(t *table) {
	self := func(c *call) string { return string(state[version](c)) }
	t.Static("new create", 1, 1, func(c *call) value {
		if c.Args[0] == nil && c.Name == "create" {
			return nil
		}
		if c.Args[0] == nil { // it has no segments, and so equals 0
			return instance(c, version(""))
		}
		text, valid := versionText(c.Interp, c.Args[0])
		if !valid {
			c.Raise(ruby.ArgumentError, "Malformed version number string %s", c.ToS(c.Args[0]))
		}
		return instance(c, version(text))
	})
	t.Static("correct?", 1, 1, func(c *call) value {
		_, valid := versionText(c.Interp, c.Args[0])
		return ruby.Bool(valid)
	})
	t.Def("to_s version", 0, 0, func(c *call) value { return str(self(c)) })
	t.Def("inspect", 0, 0, func(c *call) value { return str(`#<Gem::Version "` + self(c) + `">`) })
	t.Def("segments", 0, 0, func(c *call) value {
		segments := ruby.Strs(rbgem.Segments(self(c)))
		for i, segment := range segments.Items {
			if text := c.ToS(segment); rbgem.IsNumber(text) {
				segments.Items[i] = leadingInteger(text, 10)
			}
		}
		return segments
	})
	t.Def("prerelease?", 0, 0, func(c *call) value { return ruby.Bool(slices.ContainsFunc([]byte(self(c)), isLetter)) })
	// These are made of the segments, and so lose any leading zeros.
	derived := func(c *call, derive func(string) string) value {
		plain := c.Send(c.Send(c.Self, "segments"), "join", str("."))
		return ruby.NewObject(versionClass, version(derive(c.ToS(plain))))
	}
	t.Def("release", 0, 0, func(c *call) value {
		if !ruby.Truthy(c.Send(c.Self, "prerelease?")) {
			return c.Self
		}
		return derived(c, rbgem.Release)
	})
	t.Def("bump", 0, 0, func(c *call) value { return derived(c, rbgem.Bump) })
	t.Def("<=>", 1, 1, func(c *call) value {
		other, valid := versionText(c.Interp, c.Args[0])
		if !valid || !c.IsA(c.Args[0], versionClass) && !c.IsA(c.Args[0], ruby.StringClass) {
			return nil
		}
		return ruby.Int(rbgem.Compare(self(c), other))
	})
}

func defineRequirement(t *table) {
	t.Nest(badRequirement)
	t.Static("new create", 0, many, func(c *call) value {
		var all []rbgem.Constraint
		texts := list()
		flatten(c.Interp, texts, c.Args, -1)
		for _, item := range texts.Items {
			constraint, ok := rbgem.ParseConstraint(c.ToS(item))
			if ok {
				all = append(all, constraint)
			} else if item != nil {
				c.Raise(badRequirement, "Illformed requirement [%s]", c.Inspect(item))
			}
		}
		return instance(c, all)
	})
	t.Def("satisfied_by? === =~", 1, 1, func(c *call) value {
		v, ok := dataOf[version](c.Args[0])
		if !ok {
			c.Raise(ruby.ArgumentError, "Need a Gem::Version: %s", c.Inspect(c.Args[0]))
		}
		return ruby.Bool(!slices.ContainsFunc(state[[]rbgem.Constraint](c), func(k rbgem.Constraint) bool { return !k.Allows(string(v)) }))
	})
}
