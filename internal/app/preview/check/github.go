package check

import (
	"fmt"
	"path/filepath"
	"strings"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/logging"
)

// GitHub gives the report as workflow commands, one a line. Dir is the repo's folder as the workflow sees it.
func (r Report) GitHub(dir string) string {
	message := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, f := range r.Findings {
		lines, at := []string{f.Text()}, fleet.Place{File: f.File, Line: f.Line}
		if filepath.IsAbs(f.File) || f.File == "" {
			// GitHub can point only into the repo, so the nearest place there stands in.
			lines[0], at = strings.TrimPrefix(at.Short()+": ", ": ")+lines[0], fleet.Place{}
			for _, step := range f.Chain {
				if at.File == "" && !filepath.IsAbs(step.File) {
					at = step
				}
			}
		}
		if f.Hosts != nil {
			lines = append(lines, "On "+fleet.Some(f.Hosts))
		}
		fmt.Fprintf(&b, "::%s ", f.Severity)
		if at.File != "" {
			fmt.Fprintf(&b, "file=%s,line=%d,", property.Replace(logging.Clean(filepath.Join(dir, at.File))), max(at.Line, 1))
		}
		fmt.Fprintf(&b, "title=%s::%s\n", property.Replace(strings.TrimSpace("pullet "+f.Code)), message.Replace(logging.Clean(strings.Join(lines, "\n"))))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "::notice title=pullet::%s\n", message.Replace(note))
	}
	return b.String()
}
