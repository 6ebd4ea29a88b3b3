// Package why explains how a resource came to be in a host's catalog.
package why

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Answer is all that one host's catalog says of a path or a resource.
type Answer struct {
	Version   int        `json:"version"`
	Host      string     `json:"host"`
	Commit    string     `json:"commit,omitempty"` // that the host enforces; empty for a checkout
	Resources []Resource `json:"resources"`
	// Others are further hosts that have such a resource.
	Others []string `json:"others,omitempty"`
}

// Resource is the story of one declaration.
type Resource struct {
	Resource string `json:"resource"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Exporter string `json:"exporter,omitempty"`
	// Chain is the declarations and includes that led to it, innermost first.
	Chain []fleet.Place `json:"chain"`
	// Classes has the enclosing class with all its parameters, then those further out with what Hiera gave them.
	Classes    []Class    `json:"classes,omitempty"`
	Fragments  []Fragment `json:"fragments,omitempty"`
	LastChange *Change    `json:"last_change,omitempty"`
	// Reported lists the names under which a run reports a change to it.
	Reported []string `json:"-"`
}

// Class is a class with its parameters.
type Class struct {
	Name       string      `json:"name"`
	Parameters []Parameter `json:"parameters"`
}

// Parameter is a value and the line that gave it.
type Parameter struct {
	Name  string `json:"name"`
	Value string `json:"value"` // as Puppet code, or redacted
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
	Hiera bool   `json:"hiera"`
}

// Fragment is one part of a concat file.
type Fragment struct {
	Title    string `json:"title"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Exporter string `json:"exporter,omitempty"`
}

// Change is the run that last changed a resource.
type Change struct {
	Run    int       `json:"run"`
	Time   time.Time `json:"time"`
	Commit string    `json:"commit"`
}

// Target is a path or a reference.
type Target struct{ catalog.Ref }

// ParseTarget reads "/etc/motd", or "Type[title]" with or without quotes and capitals.
func ParseTarget(text string) (Target, error) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "/") {
		return Target{catalog.Ref{Type: "File", Title: path.Clean(text)}}, nil
	}
	typ, title, opened := strings.Cut(text, "[")
	title, closed := strings.CutSuffix(title, "]")
	if !opened || !closed || typ == "" || title == "" {
		return Target{}, fmt.Errorf("%q is neither an absolute path nor a reference such as 'Service[nginx]'", text)
	}
	if last := len(title) - 1; last > 0 && title[0] == title[last] && (title[0] == '\'' || title[0] == '"') {
		title = title[1:last]
	}
	if typ = catalog.Capitalize(strings.TrimSpace(typ)); typ == "Class" {
		title = catalog.Capitalize(title)
	}
	return Target{catalog.Ref{Type: typ, Title: title}}, nil
}

func text(r *catalog.Resource, attribute string) string {
	v, _ := r.Get(attribute)
	s, _ := v.(pcore.String)
	return string(s)
}

// managed gives the file that a resource writes or edits, or "".
func managed(r *catalog.Resource) string {
	file := ""
	switch {
	case r.Kind == catalog.KindDefined || r.Type == "Class" || r.Type == "Exec" || r.Type == "Concat_fragment":
	case text(r, "path") != "":
		file = text(r, "path")
	case r.Type == "File" || r.Type == "Concat_file" || r.Type == "Archive" || r.Type == "Tidy":
		file = r.Title
	case text(r, "target") != "":
		file = text(r, "target")
	case r.Type == "Host":
		file = "/etc/hosts"
	case r.Type == "Sshkey":
		file = "/etc/ssh/ssh_known_hosts"
	case r.Type == "Mount":
		file = "/etc/fstab"
	case r.Type == "Mailalias":
		file = "/etc/aliases"
	}
	if file == "" {
		return ""
	}
	return path.Clean(file)
}

// Find gives the resources that the target stands for. For a path those are the ones that write
// or edit it, or else the nearest folder that is managed recursively.
func (t Target) Find(c *catalog.Catalog) (found []*catalog.Resource) {
	var folder *catalog.Resource
	for _, r := range c.Resources {
		if r.Type == t.Type && (r.Title == t.Title || text(r, "name") == t.Title) {
			found = append(found, r)
		} else if t.Type == "File" {
			file := managed(r)
			recurse, recursive := r.Get("recurse")
			if file == t.Title {
				found = append(found, r)
			} else if r.Type == "File" && recursive && pcore.ToString(recurse) != "false" && strings.HasPrefix(t.Title, file+"/") &&
				(folder == nil || len(file) > len(managed(folder))) {
				folder = r
			}
		}
	}
	if found == nil && folder != nil {
		return []*catalog.Resource{folder}
	}
	return found
}

// In reports whether a catalog has the target.
func (t Target) In(c *catalog.Catalog) bool { return t.Find(c) != nil }

// Missing is the error for a catalog that lacks the target. Where names the hosts that were searched.
func (t Target) Missing(c *catalog.Catalog, paths fleet.Paths, where string) error {
	var titles []string
	for _, r := range c.Resources {
		if r.Type == t.Type && t.Type != "File" {
			titles = append(titles, r.Title)
		} else if t.Type == "File" && managed(r) != "" {
			titles = append(titles, managed(r))
		}
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("Nothing manages %s on %s. %s", t.Ref, where, paths.Text(diag.DidYouMean(t.Title, titles)))))
}

// Explain tells the story of each resource that the target stands for.
func Explain(result *compiler.Result, t Target, paths fleet.Paths) Answer {
	c := result.Catalog
	e := explainer{
		result: result, paths: paths, secrets: fleet.NewSecrets(paths.Mask, c),
		parents: map[catalog.Ref]*catalog.Resource{}, classes: map[string]*catalog.Resource{},
	}
	for _, edge := range c.Edges {
		if e.parents[edge.Target.Ref] == nil {
			e.parents[edge.Target.Ref] = edge.Source
		}
		if edge.Target.Type == "Class" {
			e.classes[edge.Target.String()] = edge.Target
		}
	}
	answer := Answer{Version: fleet.Format, Host: c.Name}
	for _, r := range t.Find(c) {
		story := e.resource(r)
		story.Reported = []string{r.String()}
		if r.Type == "File" || r.Type == "Concat_file" {
			story.Reported = append(story.Reported, "File["+managed(r)+"]")
			if t.Type == "File" && strings.HasPrefix(t.Title, managed(r)+"/") {
				story.Reported = []string{t.String()}
			}
		}
		answer.Resources = append(answer.Resources, story)
	}
	return answer
}

type explainer struct {
	result  *compiler.Result
	paths   fleet.Paths
	secrets *fleet.Secrets
	parents map[catalog.Ref]*catalog.Resource
	classes map[string]*catalog.Resource
}

// enclosing lists a resource and its containers, up to the first class.
func (e explainer) enclosing(r *catalog.Resource) (containers []*catalog.Resource) {
	for ; r != nil; r = e.parents[r.Ref] {
		if containers = append(containers, r); r.Type == "Class" {
			break
		}
	}
	return containers
}

// exporter also finds the host behind a resource that a collected defined type declares.
func (e explainer) exporter(r *catalog.Resource) string {
	for _, outer := range e.enclosing(r) {
		if outer.Exporter != "" {
			return outer.Exporter
		}
	}
	return ""
}

func (e explainer) resource(r *catalog.Resource) Resource {
	chain := e.paths.Places(e.result.Chain(r.Ref))
	at := e.paths.Place(r.At, "")
	if len(chain) > 0 && (at.File == "" || at.Short() == chain[0].Short()) {
		at, chain = chain[0], chain[1:]
	} else if len(chain) > 0 && r.Exporter != "" {
		chain[0].Text = r.String() + " is collected"
	}
	story := Resource{Resource: e.secrets.Hide(r.String()), File: at.File, Line: at.Line, Exporter: e.exporter(r), Chain: []fleet.Place{}}
	classes := slices.DeleteFunc(e.enclosing(r), func(outer *catalog.Resource) bool { return outer.Type != "Class" })
	for _, step := range chain {
		ref, _, _ := strings.Cut(step.Text, " is ")
		if class := e.classes[ref]; class != nil && !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
		step.Text = e.secrets.Hide(step.Text)
		story.Chain = append(story.Chain, step)
	}
	for i, class := range classes {
		if parameters := e.parameters(class, i == 0); parameters != nil {
			story.Classes = append(story.Classes, Class{strings.ToLower(class.Title), parameters})
		}
	}
	if r.Type == "Concat_file" {
		story.Fragments = e.fragments(r)
	}
	return story
}

func (e explainer) parameters(class *catalog.Resource, all bool) (parameters []Parameter) {
	for _, p := range class.Params {
		at := e.paths.Place(p.At, "")
		parameter := Parameter{Name: p.Name, Value: mask.Redacted, File: at.File, Line: at.Line, Hiera: fleet.IsData(at.File)}
		if p.Name == "name" || slices.Contains(catalog.Metaparameters, p.Name) || !all && !parameter.Hiera {
			continue
		}
		if !e.secrets.In(class.Type, p.Name, p.Value) {
			parameter.Value = pcore.Inspect(p.Value)
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}

func (e explainer) fragments(file *catalog.Resource) (fragments []Fragment) {
	for _, r := range e.result.Catalog.Resources {
		if r.Type != "Concat_fragment" {
			continue
		}
		if target, tag := text(r, "target"), text(r, "tag"); target != file.Title && target != managed(file) && (tag == "" || tag != text(file, "tag")) {
			continue
		}
		// The line that matters is the one that declares the outermost defined type, not concat's own.
		var at fleet.Place
		for _, outer := range e.enclosing(r) {
			if outer.Type != "Class" && outer.At.Known() {
				at = e.paths.Place(outer.At, "")
			}
			if outer.Exporter != "" {
				break
			}
		}
		fragments = append(fragments, Fragment{e.secrets.Hide(r.Title), at.File, at.Line, e.exporter(r)})
	}
	return fragments
}
