package pcore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// SemVer is a semantic version.
type SemVer struct {
	Major, Minor, Patch int64
	Prerelease, Build   string
}

// ParseSemVer reads a version of three numbers, such as "1.2.3-rc.1+build".
func ParseSemVer(text string) (*SemVer, error) {
	v, given, ok := parsePartial(strings.TrimSuffix(text, "\n"))
	if !ok || given < 3 {
		return nil, fmt.Errorf("Unable to parse '%s' as a semantic version identifier", text)
	}
	for part := range strings.SplitSeq(v.Prerelease, ".") {
		if allDigits(part) && len(part) > 1 && part[0] == '0' {
			return nil, errors.New("Numeric pre-release identifiers MUST NOT contain leading zeroes")
		}
	}
	return v, nil
}

// parsePartial reads a version that may end early or in a wildcard, and says how many numbers it gave.
func parsePartial(text string) (v *SemVer, given int, ok bool) {
	v = &SemVer{}
	text, build, hasBuild := strings.Cut(text, "+")
	text, prerelease, hasPrerelease := strings.Cut(text, "-")
	parts := strings.Split(text, ".")
	if len(parts) > 3 || hasBuild && !isQualifier(build) || hasPrerelease && !isQualifier(prerelease) ||
		(hasBuild || hasPrerelease) && len(parts) < 3 {
		return nil, 0, false
	}
	v.Prerelease, v.Build = prerelease, build
	for i, part := range parts {
		if part == "x" || part == "X" || part == "*" {
			continue
		}
		n, err := strconv.ParseInt(part, 10, 63)
		if err != nil || !allDigits(part) || len(part) > 1 && part[0] == '0' {
			return nil, 0, false
		}
		if given == i {
			*[...]*int64{&v.Major, &v.Minor, &v.Patch}[i] = n
			given++
		}
	}
	return v, given, true
}

func isQualifier(text string) bool {
	return !slices.Contains(strings.Split(text, "."), "") && !strings.ContainsFunc(text, func(r rune) bool {
		return r > 'z' || r == '_' || r != '.' && r != '-' && !isWordByte(byte(r))
	})
}

func (*SemVer) TypeName() string { return "SemVer" }

func (v *SemVer) String() string {
	text := fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch)
	if v.Prerelease != "" {
		text += "-" + v.Prerelease
	}
	if v.Build != "" {
		text += "+" + v.Build
	}
	return text
}

func (v *SemVer) compareRelease(o *SemVer) int {
	return cmp.Or(cmp.Compare(v.Major, o.Major), cmp.Compare(v.Minor, o.Minor), cmp.Compare(v.Patch, o.Patch))
}

func (v *SemVer) compare(o *SemVer) int {
	if order := v.compareRelease(o); order != 0 {
		return order
	}
	if v.Prerelease == "" || o.Prerelease == "" {
		return cmp.Compare(o.Prerelease, v.Prerelease)
	}
	return slices.CompareFunc(strings.Split(v.Prerelease, "."), strings.Split(o.Prerelease, "."), func(a, b string) int {
		switch x, y := allDigits(a), allDigits(b); {
		case x && y:
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		case x:
			return -1
		case y:
			return 1
		}
		return cmp.Compare(a, b)
	})
}

// bump gives the first version after all those that share so many leading numbers with v.
func (v *SemVer) bump(numbers int) *SemVer {
	if numbers == 1 {
		return &SemVer{Major: v.Major + 1}
	}
	return &SemVer{Major: v.Major, Minor: v.Minor + 1}
}

// SemVerRange is a set of versions, such as ">=1.2.0 <2.0.0 || 3.x".
type SemVerRange struct {
	text      string
	intervals []interval
	wildcard  bool // its last choice is "*", which alone takes in every pre-release
}

type interval struct{ low, high end }

// end is one end of an interval. With no version, the interval is open on that side.
type end struct {
	version  *SemVer
	excluded bool
}

// inside reports whether e is at or within outer; side is 1 for a low end and -1 for a high one.
func (e end) inside(outer end, side int) bool {
	if outer.version == nil || e.version == nil {
		return outer.version == nil
	}
	order := e.version.compare(outer.version) * side
	return order > 0 || order == 0 && (e.excluded || !outer.excluded)
}

func (i interval) covers(o interval) bool { return o.low.inside(i.low, 1) && o.high.inside(i.high, -1) }

// reaches reports whether no version lies above i and below o.
func (i interval) reaches(o interval) bool {
	if i.high.version == nil || o.low.version == nil {
		return true
	}
	order := i.high.version.compare(o.low.version)
	return order > 0 || order == 0 && (!i.high.excluded || !o.low.excluded)
}

// joined gives the union of two intervals, if that is an interval.
func (i interval) joined(o interval) (interval, bool) {
	if !i.reaches(o) || !o.reaches(i) {
		return i, false
	}
	if i.low.inside(o.low, 1) {
		i.low = o.low
	}
	if i.high.inside(o.high, -1) {
		i.high = o.high
	}
	return i, true
}

func (i interval) isEmpty() bool {
	if i.low.version == nil || i.high.version == nil {
		return false
	}
	order := i.low.version.compare(i.high.version)
	return order > 0 || order == 0 && (i.low.excluded || i.high.excluded)
}

func (i interval) isOneVersion() bool {
	return i.low.version != nil && i.high.version != nil && !i.isEmpty() && i.low.version.compare(i.high.version) == 0
}

// endsOnePatchBefore reports whether the last release of i and the first of o follow each other.
func (i interval) endsOnePatchBefore(o interval) bool {
	last, first := i.high.version, o.low.version
	if last == nil || first == nil || i.high.excluded || o.low.excluded {
		return false
	}
	return first.compare(&SemVer{Major: last.Major, Minor: last.Minor, Patch: last.Patch + 1}) == 0 && last.Prerelease == ""
}

// joinIntervals gives the fewest intervals for the choices of one range. All ranges that hold nothing get the same one.
func joinIntervals(intervals []interval) []interval {
	intervals = slices.DeleteFunc(intervals, interval.isEmpty)
	if len(intervals) == 0 {
		return []interval{{end{&SemVer{}, true}, end{&SemVer{}, true}}}
	}
	return joinAll(intervals, func(a, b interval) (interval, bool) {
		switch {
		case a.endsOnePatchBefore(b):
			return interval{a.low, b.high}, true
		case b.endsOnePatchBefore(a):
			return interval{b.low, a.high}, true
		}
		return a.joined(b)
	})
}

// joinVersionRanges makes one range of those that overlap or touch. As in Puppet, the last takes in
// each of the others in one pass, so a range that only a later union would reach stays apart.
func joinVersionRanges(ranges Array) (joined Array) {
	for len(ranges) > 0 {
		var apart Array
		last := ranges[len(ranges)-1].(*SemVerRange)
		for _, earlier := range ranges[:len(ranges)-1] {
			if union, ok := last.joinedToEarlier(earlier.(*SemVerRange)); ok {
				last = union
			} else {
				apart = append(apart, earlier)
			}
		}
		joined, ranges = slices.Insert(joined, 0, Value(last)), apart
	}
	return joined
}

func (r *SemVerRange) joinedToEarlier(earlier *SemVerRange) (*SemVerRange, bool) {
	if len(r.intervals) != 1 || len(earlier.intervals) != 1 {
		return nil, false
	}
	union, ok := earlier.intervals[0].joined(r.intervals[0])
	if r.intervals[0].leavesOutEndWithin(earlier.intervals[0]) { // Puppet then forgets that the union leaves out its own
		union.high.excluded = false
	}
	joined := rangeBetween(union.low.version, union.high.version, union.high.excluded)
	joined.intervals[0] = union
	return joined, ok
}

// leavesOutEndWithin reports whether i excludes its upper end, and that lies between the ends of o.
func (i interval) leavesOutEndWithin(o interval) bool {
	last := i.high.version
	if last == nil || !i.high.excluded || o.high.version == nil {
		return false
	}
	return last.compare(o.high.version) < 0 && (o.low.version == nil || last.compare(o.low.version) > 0)
}

// joinAll joins items until no two can be joined.
func joinAll[T any](items []T, join func(a, b T) (T, bool)) []T {
	var apart []T
	for _, item := range items {
		for i := 0; i < len(apart); i++ {
			if union, ok := join(apart[i], item); ok {
				item, apart = union, slices.Delete(apart, i, i+1)
				i = -1 // the union may reach one that its part did not
			}
		}
		apart = append(apart, item)
	}
	return apart
}

// ParseSemVerRange reads a range in the notation of npm.
func ParseSemVerRange(text string) (*SemVerRange, error) {
	r := &SemVerRange{text: cmp.Or(text, "*")}
	if first, _, _ := strings.Cut(text, "||"); strings.TrimSpace(first) != "" && strings.TrimLeft(first, " \t\r\n") != first {
		return nil, fmt.Errorf("Unparsable version range: %q", text)
	}
	for choice := range strings.SplitSeq(text, "||") {
		words := strings.Fields(choice)
		if len(words) == 3 && words[1] == "-" {
			if high, _, ok := parsePartial(words[2]); ok {
				words = []string{">=" + words[0], "<=" + high.String()}
			}
		}
		var all interval
		for i := 0; i < len(words); i++ {
			word := words[i]
			if strings.Trim(word, "<>=~^") == "" && i+1 < len(words) {
				i++
				word += words[i]
			}
			one, ok := parseComparison(word)
			if !ok {
				return nil, fmt.Errorf("Unparsable version range: %q", text)
			}
			if one.low.inside(all.low, 1) {
				all.low = one.low
			}
			if one.high.inside(all.high, -1) {
				all.high = one.high
			}
		}
		r.intervals, r.wildcard = append(r.intervals, all), all == interval{}
	}
	r.intervals = joinIntervals(r.intervals)
	return r, nil
}

func parseComparison(word string) (interval, bool) {
	operand := strings.TrimLeft(word, "<>=~^")
	op := word[:len(word)-len(operand)]
	if op != "" {
		operand = strings.TrimPrefix(operand, "v")
	}
	v, given, ok := parsePartial(operand)
	if !ok {
		return interval{}, false
	}
	from, past := end{v, false}, end{v.bump(min(given, 2)), true}
	switch {
	case !slices.Contains([]string{"", "=", "<", "<=", ">", ">=", "~", "~>", "~=", "^"}, op):
		return interval{}, false
	case op == "<" || op == ">" && given == 0:
		return interval{high: end{v, true}}, true
	case op == ">=":
		return interval{low: from}, true
	case given == 0:
		return interval{}, true
	case op == ">" && given == 3:
		return interval{low: end{v, true}}, true
	case op == ">":
		return interval{low: end{past.version, false}}, true
	case op == "<=" && given == 3:
		return interval{high: from}, true
	case op == "<=":
		return interval{high: past}, true
	case op == "^" && v.Major > 0:
		return interval{from, end{v.bump(1), true}}, true
	case (op == "" || op == "=") && given == 3:
		return interval{from, from}, true
	}
	return interval{from, past}, true
}

// rangeBetween makes a range from its ends, either of which may be nil.
// Its text has them the wrong way round, as Puppet's does.
func rangeBetween(low, high *SemVer, excludeHigh bool) *SemVerRange {
	first, last := "0.0.0-", "Infinity.0.0"
	if low != nil {
		first = low.String()
	}
	if high != nil {
		last = high.String()
	}
	r := &SemVerRange{text: last + " - " + first, intervals: []interval{{end{low, false}, end{high, excludeHigh}}}}
	if excludeHigh {
		r.text = ">=" + last + " <" + first
	}
	return r
}

func (*SemVerRange) TypeName() string { return "SemVerRange" }
func (r *SemVerRange) String() string { return r.text }

// canonical gives a text that equal ranges share, and that reads back as the same range.
func (r *SemVerRange) canonical() string {
	return strings.Join(mapSlice(r.intervals, func(i interval) string {
		if i.isOneVersion() {
			return i.low.version.String()
		}
		return cmp.Or(strings.TrimSpace(i.low.comparison(">")+i.high.comparison("<")), "*")
	}), " || ")
}

// inspect gives the range as Ruby's inspect does.
func (r *SemVerRange) inspect() string {
	if len(r.intervals) == 1 && r.intervals[0].isEmpty() {
		return "<0.0.0"
	}
	return r.canonical()
}

func (e end) comparison(op string) string {
	if e.version == nil {
		return ""
	}
	if !e.excluded {
		op += "="
	}
	return op + e.version.String() + " "
}

// Includes reports whether a SemVer, or a String that spells one, is in the range.
// A pre-release is only in a range that names a pre-release of the same version.
func (r *SemVerRange) Includes(v Value) bool {
	version, ok := v.(*SemVer)
	if text, isText := v.(String); isText {
		var err error
		version, err = ParseSemVer(string(text))
		ok = err == nil
	}
	invites := func(e end) bool {
		return e.version != nil && e.version.Prerelease != "" && e.version.compareRelease(version) == 0
	}
	return ok && slices.ContainsFunc(r.intervals, func(i interval) bool {
		if i.isOneVersion() { // only here does the build count
			return *i.low.version == *version
		}
		return i.covers(interval{end{version: version}, end{version: version}}) &&
			(version.Prerelease == "" || r.wildcard || invites(i.low) || invites(i.high))
	})
}

func (r *SemVerRange) covers(o *SemVerRange) bool {
	return !slices.ContainsFunc(o.intervals, func(inner interval) bool {
		return !slices.ContainsFunc(r.intervals, func(outer interval) bool { return outer.covers(inner) })
	})
}
