package remote

import (
	"context"
	"strings"
	"sync"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// packageCache shares one listing for a few seconds, since gem and pip are slow to start.
type packageCache struct {
	sync.Mutex
	list []mesh.Package
}

func (s *Server) listPackages(ctx context.Context) ([]mesh.Package, error) {
	const keep = 10 * time.Second
	cache := &s.packages
	cache.Lock()
	defer cache.Unlock()
	if cache.list != nil {
		return cache.list, nil
	}
	installed, err := applier.List(ctx, "package", applier.Options{Facts: s.Host.Facts(ctx), Mask: s.Mask})
	if err != nil {
		return nil, s.hide(err)
	}
	cache.list = packageRows(installed)
	time.AfterFunc(keep, func() {
		cache.Lock()
		defer cache.Unlock()
		cache.list = nil
	})
	return cache.list, nil
}

// packageRows has a row for each installed version: a gem can have several.
func packageRows(listed []*catalog.Resource) []mesh.Package {
	rows := make([]mesh.Package, 0, len(listed))
	for _, r := range listed {
		provider, _ := r.Get("provider")
		ensure, _ := r.Get("ensure")
		for _, version := range pcore.Flatten(ensure) {
			text := pcore.ToString(version)
			if text != "absent" && text != "purged" {
				rows = append(rows, mesh.Package{Name: r.Title, Version: text, Provider: pcore.ToString(provider)})
			}
		}
	}
	return rows
}

// resources gives copies of the applied resources that a query wants, with every secret withheld.
func (s *Server) resources(ctx context.Context, call mesh.Call, by, query string, wanted func(catalog.Ref) bool) ([]*catalog.Resource, error) {
	s.record(api.SignedRequest{Action: "query", Detail: query, Signer: call.Signer, By: who(by, call.From)})
	compiled, err := s.Host.Enforced(ctx)
	if err != nil {
		return nil, s.hide(err)
	}
	secrets := fleet.NewSecrets(s.Mask, compiled.Catalog)
	paths := fleet.Paths{Dir: compiled.Code.Dir, Mask: s.Mask}
	var shown []*catalog.Resource
	for _, r := range compiled.Catalog.Resources {
		// A title is hidden before it is matched, or a query could test guesses at a secret in it.
		ref := catalog.Ref{Type: r.Type, Title: secrets.Hide(r.Title)}
		if !wanted(ref) {
			continue
		}
		copied := &catalog.Resource{Ref: ref, At: diag.At(paths.Text(r.At.File()), int(r.At.Line))}
		for _, tag := range r.Tags {
			// A title that is a valid tag becomes one, in lower case.
			if ref.Title == r.Title || !strings.Contains(strings.ToLower(r.Title), tag) {
				copied.Tags = append(copied.Tags, secrets.Hide(tag))
			}
		}
		for _, p := range r.Params {
			copied.Params = append(copied.Params, catalog.Param{Name: p.Name, Value: shownValue(r, p, secrets)})
		}
		shown = append(shown, copied)
	}
	return shown, nil
}

// shownValue withholds a whole value if any part of it is secret, or if the code asks that it not be shown.
func shownValue(r *catalog.Resource, p catalog.Param, secrets *fleet.Secrets) pcore.Value {
	showDiff, _ := r.Get("show_diff")
	keptFromLogs := p.Name == "content" && showDiff == pcore.Boolean(false)
	if keptFromLogs || pcore.HasDeferred(p.Value) || secrets.In(r.Type, p.Name, p.Value) {
		return pcore.String(mask.Redacted)
	}
	return p.Value
}
