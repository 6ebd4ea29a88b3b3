// Package resource is the contract between the engine and a resource type.
//
// A type reads a declaration and says what differs from it. The engine owns
// order, noop, events, redaction and reports.
package resource

import (
	"context"
	"errors"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Type is one native resource type. Its attributes are catalog.Native(name).
type Type struct {
	// New reads a declaration, and reports what is wrong with it through d.Failf.
	// It always returns a Resource. It must not look at the host, since other hosts'
	// catalogs are checked too. It runs again once Deferred values are resolved.
	New func(d *Decl) Resource
	// Providers lists the providers that are built in. A resource that names another goes to the Ruby worker.
	Providers []string
	// Title, if set, gives the title that logs use in place of the declared one.
	Title func(d *Decl) string
	// List finds every instance on the host, for purging and "pullet resource". It may be nil.
	List func(ctx context.Context, h *host.Host) ([]Instance, error)
	// Listed names the files that List reads, in which a purge watches for strays. It may be nil.
	Listed []string
}

// Instance is something that List found.
type Instance struct {
	Title string
	State *pcore.Hash // its attributes, as a manifest would give them
	Purge *pcore.Hash // what removing it takes, besides the title and ensure => absent; may be nil
}

// Resource is one valid declaration. It may also implement any of the interfaces below.
type Resource interface {
	// Plan lists what differs from the declaration, in the order of the schema's properties.
	// It only reads, so a noop run ends here. As in Puppet, a change of ensure comes alone.
	Plan(ctx context.Context, h *host.Host) ([]Change, error)
}

// Change is one property that is out of sync. If one fails, the later ones are still tried.
type Change struct {
	Property string
	// From and To are the values as the log shows them: see Quote and Show.
	From, To string
	// Message is logged after Do. If empty, it is worded as Puppet's default: "created",
	// "removed", "defined 'P' as TO" when From is Absent, or "P changed FROM to TO".
	// Where the property is Sensitive, the engine redacts From, To and Message.
	Message string
	// Done, if set, gives the Message once Do has succeeded.
	Done func() string
	// Secret has the values redacted even though the declaration is not Sensitive: a password hash.
	Secret bool
	// Diff, if set, is called under --show_diff, before Do.
	Diff func() string
	// Do makes the change. It may be nil where Flush does the work.
	Do func(ctx context.Context) error
}

// Absent is the From or To of something that does not exist.
const Absent = "'absent'"

// Failures that Puppet logs in ways of their own.
var (
	// ErrNoProvider, from Suitable, says that no provider works here, as against the one that was named.
	ErrNoProvider = errors.New("Could not find a suitable provider")
	// ErrPrefetch, from Plan, says that the provider could not read its instances, and has said why.
	ErrPrefetch = errors.New("Skipping because provider prefetch failed")
)

// Stepper is a resource whose Plan gives only its first change, since each may decide whether the next is needed.
type Stepper interface {
	// NextChange is asked once the changes so far have been tried. It gives nil at the end.
	NextChange(ctx context.Context) (*Change, error)
}

// Flusher is called once after the changes of a Plan, if any succeeded.
type Flusher interface {
	Flush(ctx context.Context, h *host.Host) error
}

// Refresher is a resource that responds to notify and subscribe. Refresh follows Plan and its changes.
type Refresher interface {
	Refresh(ctx context.Context, h *host.Host) error
}

// RefreshAbsorber is a Refresher whose own change can make a refresh needless, as starting a service does.
type RefreshAbsorber interface {
	// AbsorbsRefresh is asked of each change, made or held back by noop.
	AbsorbsRefresh(c Change) bool
}

// SelfRefresher is a Refresher that is also refreshed by its own changes, as a mount is.
type SelfRefresher interface {
	Refresher
	RefreshesItself()
}

// Autorequirer orders itself against other resources of the catalog. It must not look at the host.
type Autorequirer interface {
	Autorequire(l Links)
}

// Generator adds resources before anything is applied, as purging does. They come after it
// in the order, take its tags and container, and yield to a declared resource of the same name.
type Generator interface {
	Generate(ctx context.Context, h *host.Host, c Catalog) ([]*catalog.Resource, error)
}

// Expander adds resources when it is reached, as a recursive file does. It contains them.
type Expander interface {
	Expand(ctx context.Context, h *host.Host, r Run) ([]*catalog.Resource, error)
}

// Preceded is a Generator whose resources come before it, as a tidy's do.
type Preceded interface {
	GeneratesFirst() bool
}

// Portable is a Generator that does not look at the host, and so runs for other hosts' catalogs too.
type Portable interface {
	GeneratesAnywhere()
}

// Conditional is a resource whose provider may need something that this run installs.
// While Suitable gives an error, the resource waits for all else that can be applied; then it fails.
type Conditional interface {
	Suitable(ctx context.Context, h *host.Host) error
}

// Sourced names the sources that a resource reads. One of them must exist.
type Sourced interface {
	Sources() []string
}

// Identified gives a resource's namevar in its normal form, where that differs from what was declared.
type Identified interface {
	Identity() string
}

// Reader gives the live state of one resource, for "pullet resource TYPE NAME" and audit.
type Reader interface {
	Read(ctx context.Context, h *host.Host) (*pcore.Hash, error)
}

// Editor names the files that a resource writes into. If it holds a secret, no diff of them is shown.
type Editor interface {
	Edits() []string
}

// Drafter is a resource that reads and writes the host only through host.OpenDraft and SaveDraft, if Drafts is true.
// The edits of many in a row may then be written together.
type Drafter interface {
	Drafts() bool
}

// Remover says that a resource is to be absent, where that is more than ensure => absent or purged.
type Remover interface {
	Removing() bool
}

// Catalog is the other declarations of a run. Types are capitalised: "File".
type Catalog interface {
	// Find looks a resource up by title, alias or namevar. It returns nil if there is none.
	Find(typ, name string) *Decl
	// OfType lists the resources of a type, in catalog order. The caller must not change the list.
	OfType(typ string) []*Decl
	// Shared is for the function Shared.
	Shared(key any, build func() any) any
}

// Shared gives what build made when key was first asked for in this run, such as an index that spares
// each resource a search of all the others. A key should be of a type of the caller's own.
func Shared[T any](c Catalog, key any, build func() T) T {
	return c.Shared(key, func() any { return build() }).(T)
}

// Links takes automatic relationships. Each method does nothing, and returns false,
// if the catalog has no such resource. An explicit relationship the other way round wins.
type Links interface {
	Catalog
	Require(typ, name string) bool
	Before(typ, name string) bool
	Subscribe(typ, name string) bool
	Notify(typ, name string) bool
}

// Run lets an Expander work on other resources before they are reached.
type Run interface {
	Catalog
	// Resolve calls the Deferred values of d now. A failure fails the Expander too.
	Resolve(ctx context.Context, d *Decl) error
	// Amend sets an attribute of d.
	Amend(d *Decl, p catalog.Param) error
}

// Inert is embedded by a resource that has nothing of its own to change.
type Inert struct{}

// Plan implements Resource.
func (Inert) Plan(context.Context, *host.Host) ([]Change, error) { return nil, nil }
