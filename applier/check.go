package applier

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
)

// checkOffline finds what would only fail once the catalog is applied.
func (t *Transaction) checkOffline(context.Context) (errs []error) {
	if !t.options.Offline || t.options.SkipSources {
		return nil
	}
	for _, n := range t.nodes {
		if _, err := t.schedule(n); err != nil {
			errs = append(errs, err)
		}
		sourced, ok := n.Impl.(resource.Sourced)
		if !ok {
			continue
		}
		sources := sourced.Sources()
		t.noteSources(n, sources)
		if len(sources) > 0 && !slices.ContainsFunc(sources, t.mayExist) {
			errs = append(errs, diag.Errorf(n.At, "%s: Could not retrieve information from source(s) %s", n, strings.Join(sources, ", ")))
		}
	}
	return errs
}

// noteSources tells Options.Reads of the files that are looked for. Assemble reads those of a fragment.
func (t *Transaction) noteSources(n *node, sources []string) {
	if t.options.Reads == nil {
		return
	}
	kind := "presence of"
	if n.Type == "Concat_fragment" {
		kind = "file"
	}
	for _, folder := range t.options.Mounts {
		t.options.Reads("presence of", folder)
	}
	for _, source := range sources {
		path, err := t.host.SourcePath(source)
		if err == nil && strings.HasPrefix(source, "puppet:") {
			t.options.Reads(kind, path)
		}
	}
}

// mayExist is false only for a source in the repo that is not there. Others are the host's to find.
func (t *Transaction) mayExist(source string) bool {
	if !strings.HasPrefix(source, "puppet:") || t.host.MountIsElsewhere(source) {
		return true
	}
	path, err := t.host.SourcePath(source)
	if err != nil {
		return false
	}
	_, err = os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// warnOfNoop points out each container whose noop does not reach what it holds.
func (t *Transaction) warnOfNoop() {
	for _, n := range t.nodes {
		if n.role != opening || !n.Bool("noop", false) {
			continue
		}
		if exposed := t.firstExposed(n); exposed != nil {
			t.emit(diag.Entry{
				Level: diag.Warning, Code: "container-noop", At: n.At,
				Message: "noop => true on " + n.String() + " protects nothing: " + exposed.String() + " is still applied. Set noop on the resources themselves.",
			})
		}
	}
}

// firstExposed finds a resource, at any depth in a container, that does not set noop itself.
func (t *Transaction) firstExposed(container *node) *node {
	for _, e := range t.graph.Out(container.id) {
		if e.Reason != graph.Contains {
			continue
		}
		member := t.vertices[e.To]
		if member.role == primitive && !member.Has("noop") {
			return member
		}
		if exposed := t.firstExposed(member); exposed != nil {
			return exposed
		}
	}
	return nil
}
