package why

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Target is a path or a reference.
type Target struct {
	catalog.Ref
	thisHost bool
}

// ParseTarget reads "/etc/motd", or "Type[title]" with or without quotes and capitals.
func ParseTarget(text string) (Target, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "/") {
		return Target{Ref: catalog.Ref{Type: "File", Title: path.Clean(text)}}, nil
	}
	typ, title, opened := strings.Cut(text, "[")
	title, closed := strings.CutSuffix(title, "]")
	if !opened || !closed || typ == "" || title == "" {
		return Target{}, fmt.Errorf("%q is neither an absolute path nor a reference such as 'Service[nginx]'", text)
	}
	last := len(title) - 1
	quoted := last > 0 && title[0] == title[last] && (title[0] == '\'' || title[0] == '"')
	if quoted {
		title = title[1:last]
	}
	typ = catalog.Capitalize(strings.TrimSpace(typ))
	if typ == "Class" {
		title = catalog.Capitalize(title)
	}
	return Target{Ref: catalog.Ref{Type: typ, Title: title}}, nil
}

// OnThisHost says that catalogs are this host's own, so that it can be asked where a user's home is, and the like.
func (t Target) OnThisHost() Target {
	t.thisHost = true
	return t
}

func text(r *catalog.Resource, attribute string) string {
	v, _ := r.Get(attribute)
	s, _ := v.(pcore.String)
	return string(s)
}

// match is a resource that a target stands for.
type match struct {
	*catalog.Resource
	path  string // that it touches, if it was found by one
	below bool   // the target lies below that path
}

// matches gives the resources of the target's name, and for a path those whose types say that they touch it.
func (t Target) matches(c *catalog.Catalog) []match {
	var touches []applier.Touch
	if t.Type == "File" || t.Type == "Concat_file" {
		touches = applier.Touches(c, t.thisHost)
	}
	firstPath := map[catalog.Ref]string{}
	touching := map[catalog.Ref]bool{}
	for _, touch := range slices.Backward(touches) {
		firstPath[touch.Resource.Ref] = touch.Path
		if t.Type == "File" && touch.Path == t.Title {
			touching[touch.Resource.Ref] = true
		}
	}
	var found []match
	for _, r := range c.Resources {
		named := r.Type == t.Type && (r.Title == t.Title || text(r, "name") == t.Title)
		if named || touching[r.Ref] {
			found = append(found, match{Resource: r, path: firstPath[r.Ref]})
		}
	}
	if found == nil && t.Type == "File" {
		return nearestFolders(touches, t.Title)
	}
	return found
}

// nearestFolders finds the resources that reach a file from the closest folder above it.
func nearestFolders(touches []applier.Touch, file string) (nearest []match) {
	for _, touch := range touches {
		relative, under := strings.CutPrefix(file, strings.TrimSuffix(touch.Path, "/")+"/")
		if touch.Below == nil || !under || !touch.Below(relative) {
			continue
		}
		if len(nearest) > 0 && len(touch.Path) > len(nearest[0].path) {
			nearest = nil
		}
		if len(nearest) == 0 || touch.Path == nearest[0].path {
			nearest = append(nearest, match{Resource: touch.Resource, path: touch.Path, below: true})
		}
	}
	return nearest
}

// Find gives the resources that the target stands for. For a path those are the ones that write
// or edit it, or else the ones that reach it from the nearest folder.
func (t Target) Find(c *catalog.Catalog) (found []*catalog.Resource) {
	for _, m := range t.matches(c) {
		found = append(found, m.Resource)
	}
	return found
}

// In reports whether a catalog has the target.
func (t Target) In(c *catalog.Catalog) bool { return t.matches(c) != nil }

// Missing is the error for a catalog that lacks the target. Where names the hosts that were searched.
func (t Target) Missing(c *catalog.Catalog, paths fleet.Paths, where string) error {
	hint := paths.Text(diag.DidYouMean(t.Title, t.alternatives(c)))
	return errors.New(strings.TrimSpace(fmt.Sprintf("Nothing manages %s on %s. %s", t.Ref, where, hint)))
}

// alternatives lists the titles or paths that the user may have meant.
func (t Target) alternatives(c *catalog.Catalog) (titles []string) {
	if t.Type == "File" {
		for _, touch := range applier.Touches(c, t.thisHost) {
			if touch.Path != "" {
				titles = append(titles, touch.Path)
			}
		}
		return titles
	}
	for _, r := range c.Resources {
		if r.Type == t.Type {
			titles = append(titles, r.Title)
		}
	}
	return titles
}
