package remote

import (
	"slices"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Run is what is needed to say why a run changed each resource.
type Run struct {
	Catalog    *catalog.Catalog
	Before     *catalog.Catalog // the one that the last run applied, or nil if another process made that run
	NewRelease bool
	Resources  []applier.ResourceReport // of this run
	Previous   []applier.ResourceReport // of the last
}

// Causes gives a cause for each resource that changed. One that is declared as it was, and was in
// order then, has drifted, even if the same run took a new commit.
func (r Run) Causes() map[string]string {
	asked := api.CauseData
	if r.NewRelease {
		asked = api.CauseCommit
	}
	now, before := byRef(r.Catalog), byRef(r.Before)
	anythingNew := r.NewRelease || r.Before != nil && !sameResources(now, before)
	undone := leftUndone(r.Previous)

	causes := map[string]string{}
	ofRefreshes := api.CauseDrift
	for _, report := range r.Resources {
		if !report.Changed || onlyRefreshed(report) || len(causes) == mostChanges {
			continue
		}
		resource, old := now[report.Resource], before[report.Resource]
		// What a purge, a recursion or a concat does depends on other resources, and a source on the repo's files.
		dependsOnOthers := resource == nil || resource.Type == "Concat_file" || r.Before == nil
		cause := api.CauseDrift
		switch {
		case undone[report.Resource]:
			cause = api.CauseCommit
		case dependsOnOthers && anythingNew:
			cause = asked
		case r.Before == nil && report.Exporter != "":
			cause = api.CauseData
		case dependsOnOthers:
		case old == nil || !sameParams(resource, old), r.NewRelease && hasSource(resource):
			cause = asked
		case hasDeferred(resource): // its value is not kept, and a secret is more often replaced than edited
			cause = api.CauseData
		}
		causes[report.Resource] = cause
		if cause != api.CauseDrift {
			ofRefreshes = cause
		}
	}
	// A refresh follows from the other changes.
	for _, report := range r.Resources {
		if onlyRefreshed(report) && len(causes) < mostChanges {
			causes[report.Resource] = ofRefreshes
		}
	}
	return causes
}

func onlyRefreshed(report applier.ResourceReport) bool {
	return report.Refreshed && !slices.ContainsFunc(report.Events, func(e applier.Event) bool { return e.Property != "" })
}

func byRef(c *catalog.Catalog) map[string]*catalog.Resource {
	if c == nil {
		return nil
	}
	resources := make(map[string]*catalog.Resource, len(c.Resources))
	for _, r := range c.Resources {
		resources[r.String()] = r
	}
	return resources
}

// leftUndone names the resources that a run could not bring into line.
func leftUndone(reports []applier.ResourceReport) map[string]bool {
	undone := map[string]bool{}
	for _, report := range reports {
		undone[report.Resource] = report.Failed || report.Skipped || report.Waiting != ""
	}
	return undone
}

func sameResources(a, b map[string]*catalog.Resource) bool {
	for ref, resource := range a {
		if b[ref] == nil || !sameParams(resource, b[ref]) {
			return false
		}
	}
	return len(a) == len(b)
}

// sameParams compares by text, which also serves for the values that have no equality of their own.
func sameParams(a, b *catalog.Resource) bool {
	return a == b || slices.EqualFunc(a.Params, b.Params, func(x, y catalog.Param) bool {
		first, second := pcore.Reveal(x.Value), pcore.Reveal(y.Value)
		return x.Name == y.Name && (pcore.Same(first, second) || pcore.Inspect(first) == pcore.Inspect(second))
	})
}

func hasSource(r *catalog.Resource) bool {
	_, has := r.Get("source")
	return has
}

func hasDeferred(r *catalog.Resource) bool {
	return slices.ContainsFunc(r.Params, func(p catalog.Param) bool { return pcore.HasDeferred(p.Value) })
}
