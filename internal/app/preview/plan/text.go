package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/logging"
)

// Heading gives a change's first line: a sign, the resource, and what the sign does not say.
func (c Change) Heading() string {
	sign, remark := "~ ", ""
	switch c.Action {
	case Add:
		sign = "+ "
	case Remove:
		sign, remark = "- ", " is no longer managed"
	case Refresh:
		sign, remark = "! ", " would be refreshed"
		if c.ref.Type == "Service" {
			remark = " would restart"
		}
	}
	if c.Exporter != "" {
		remark += ", from " + c.Exporter
	}
	return sign + oneLine(c.Resource+remark)
}

// Summary gives an attribute's line. Its Diff, if any, follows that.
func (a Attribute) Summary(action Action) string {
	text := cmp.Or(a.Before, "undef") + " -> " + cmp.Or(a.After, "undef")
	switch {
	case a.Diff != "":
		text = ""
	case a.Hidden != "" && action == Add:
		text = "not shown (" + a.Hidden + ")"
	case a.Hidden != "":
		text = "changed (" + a.Hidden + ")"
	case action == Add:
		text = a.After
	}
	return strings.TrimSpace(oneLine(a.Name + ": " + text))
}

func oneLine(text string) string { return strings.ReplaceAll(logging.Clean(text), "\n", `\n`) }

// Remarks gives, as sentences, what a reader should know before trusting the plan.
func (p Plan) Remarks() (remarks []string) {
	if p.Mended != nil {
		remarks = append(remarks, "These hosts compile now and did not before, so their changes are unknown: "+fleet.Some(p.Mended))
	}
	for _, how := range slices.Sorted(maps.Keys(p.Reached)) {
		remarks = append(remarks, fmt.Sprintf("The compile reached outside its inputs (%s), so the host's own may differ: %s", how, fleet.Some(p.Reached[how])))
	}
	return append(remarks, p.Notes...)
}

// Verdict sums the plan up in a sentence.
func (p Plan) Verdict() string {
	hosts := fmt.Sprintf("%d hosts", p.Hosts)
	if p.Hosts == 1 {
		hosts = "1 host"
	}
	if p.MadeUp {
		hosts = strings.Replace(hosts, " ", " made-up ", 1)
	}
	switch {
	case p.Failed > 0:
		return fmt.Sprintf("Errors on %d and changes on %d of %s.", p.Failed, p.Changed, hosts)
	case p.Changed > 0:
		return fmt.Sprintf("Changes on %d of %s.", p.Changed, hosts)
	}
	return "No change on " + hosts + "."
}

// Markdown gives the plan as a comment for a pull request. All text from the repo or from facts goes inside code,
// where nothing is markup, and the whole stays within GitHub's limit for a comment.
func (p Plan) Markdown() string {
	const limit = 60_000
	var b strings.Builder
	fmt.Fprintf(&b, "### pullet plan\n\nFrom %s to %s. **%s**\n", code(short(p.Base)), code(short(p.Head)), p.Verdict())
	left := 0
	section := func(title, language, body string) {
		if room := limit - b.Len() - len(title); room < 1000 {
			left++
			return
		} else if len(body) > room/2 {
			body = body[:strings.LastIndex(body[:room/2], "\n")+1] + "(cut short)\n"
		}
		fence := strings.Repeat("`", max(3, longestTicks(body)+1))
		fmt.Fprintf(&b, "\n%s\n\n%s%s\n%s%[2]s\n", title, fence, language, logging.Clean(body))
	}
	for _, f := range slices.Backward(p.Findings) {
		title := "#### " + strings.ToUpper(string(f.Severity[:1])) + string(f.Severity[1:])
		if f.Hosts != nil {
			title += " on " + code(fleet.Some(f.Hosts))
		}
		section(title, "text", strings.TrimPrefix(fleet.Place{File: f.File, Line: f.Line}.Short()+": ", ": ")+f.Text()+"\n")
	}
	if remarks := p.Remarks(); remarks != nil {
		section("#### Notes", "text", strings.Join(remarks, "\n")+"\n")
	}
	for _, g := range p.Groups {
		var body strings.Builder
		for _, c := range g.Changes {
			body.WriteString(c.Heading() + "\n")
			for _, a := range c.Attributes {
				body.WriteString("    " + a.Summary(c.Action) + "\n" + a.Diff)
			}
		}
		section("#### On "+code(fleet.Some(g.Hosts)), "diff", body.String())
	}
	if left > 0 {
		fmt.Fprintf(&b, "\n%d more sections do not fit in a comment; `pullet plan` prints them all.\n", left)
	}
	return b.String()
}

// short cuts a commit's hash, and leaves words alone.
func short(version string) string {
	if strings.Contains(version, " ") {
		return version
	}
	return fmt.Sprintf("%.8s", version)
}

func code(text string) string {
	ticks := strings.Repeat("`", longestTicks(text)+1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + oneLine(text) + ticks
}

func longestTicks(text string) (longest int) {
	for run := range strings.FieldsFuncSeq(logging.Clean(text), func(c rune) bool { return c != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}
