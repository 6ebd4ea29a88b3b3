package resources

import (
	"context"
	"fmt"
	"testing"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// users is a host's accounts, and a catalog that declares only "declared".
type users map[string]int

func (u users) lookup(string) (resource.Type, bool) {
	return resource.Type{List: func(context.Context, *host.Host) (found []resource.Instance, _ error) {
		for name, uid := range u {
			found = append(found, resource.Instance{Title: name, State: pcore.HashOf(pcore.String("uid"), pcore.Integer(uid))})
		}
		return found, nil
	}}, true
}

func (users) OfType(string) []*resource.Decl { return nil }

func (users) Shared(_ any, build func() any) any { return build() }

func (users) Find(_, name string) *resource.Decl {
	if name == "declared" {
		return &resource.Decl{}
	}
	return nil
}

func TestPurgesOnlyStrangersAndThenNothing(t *testing.T) {
	system := users{"root": 0, "service": 600, "nobody": 65534, "declared": 1001, "spared": 1002, "stranger": 1003}
	d := &resource.Decl{Schema: catalog.Native("resources"), Resource: resource.Declare("Resources", "user",
		resource.Attr("purge", "true"), resource.Attr("unless_system_user", "600"), resource.Attr("unless_uid", "1002"), resource.Attr("noop", "true"))}
	for _, want := range []string{"[User[stranger]]", "[]"} {
		made, err := parse(d, system.lookup).Generate(t.Context(), &host.Host{}, system)
		if err != nil || fmt.Sprint(made) != want {
			t.Fatalf("purges %v (%v), want %s", made, err, want)
		}
		for _, r := range made {
			if _, inherits := r.Get("noop"); !inherits {
				t.Error("noop is not passed on")
			}
			delete(system, r.Title)
		}
	}
}
