// Package why explains how a resource came to be in a host's catalog.
package why

import (
	"slices"
	"strings"
	"time"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/fleet"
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
	Chain []Step `json:"chain"`
	// Classes has the enclosing class with all its parameters, then those further out with what Hiera gave them.
	Classes    []Class    `json:"classes,omitempty"`
	Fragments  []Fragment `json:"fragments,omitempty"`
	LastChange *Change    `json:"last_change,omitempty"`
	// Reported lists the names under which a run reports a change to it.
	Reported []string `json:"-"`
}

// Step is a declaration, an include or a call.
type Step struct {
	fleet.Place
	Resource string `json:"resource,omitempty"` // what is declared or included there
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
	for _, m := range t.matches(c) {
		story := e.resource(m.Resource)
		story.Reported = []string{m.String()}
		switch {
		case m.below && m.Type == "File":
			story.Reported = []string{t.String()} // a recursion reports each file under its own path
		case m.Type == "File":
			story.Reported = append(story.Reported, "File["+m.path+"]")
		case m.Type == "Concat_file":
			story.Reported = append(story.Reported, "File["+m.path+"]")
			story.Fragments = e.fragments(m.Resource, m.path)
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
		containers = append(containers, r)
		if r.Type == "Class" {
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
	chain := e.chain(r)
	at := e.paths.Place(r.At, "")
	switch {
	case len(chain) == 0:
	case at.File == "" || at.Short() == chain[0].Short():
		at, chain = chain[0].Place, chain[1:] // the first step is the declaration itself
	case r.Exporter != "":
		chain[0].Text = r.String() + " is collected"
		chain[0].Resource = ""
	}
	story := Resource{Resource: e.secrets.Hide(r.String()), File: at.File, Line: at.Line, Exporter: e.exporter(r), Chain: []Step{}}
	classes := slices.DeleteFunc(e.enclosing(r), func(outer *catalog.Resource) bool { return outer.Type != "Class" })
	for _, step := range chain {
		if class := e.classes[step.Resource]; class != nil && !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
		step.Text = e.secrets.Hide(step.Text)
		step.Resource = e.secrets.Hide(step.Resource)
		story.Chain = append(story.Chain, step)
	}
	for i, class := range classes {
		if parameters := e.parameters(class, i == 0); parameters != nil {
			story.Classes = append(story.Classes, Class{strings.ToLower(class.Title), parameters})
		}
	}
	return story
}

func (e explainer) chain(r *catalog.Resource) (steps []Step) {
	for _, note := range e.result.Chain(r.Ref) {
		steps = append(steps, Step{Place: e.paths.Place(note.At, note.Text), Resource: note.Resource})
	}
	return steps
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

func (e explainer) fragments(file *catalog.Resource, path string) (fragments []Fragment) {
	for _, r := range e.result.Catalog.Resources {
		if r.Type != "Concat_fragment" {
			continue
		}
		target, tag := text(r, "target"), text(r, "tag")
		belongs := target == file.Title || target == path || tag != "" && tag == text(file, "tag")
		if !belongs {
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
