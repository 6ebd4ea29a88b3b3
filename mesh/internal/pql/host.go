package pql

import (
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/record"
)

// Host is what a query can read of one host.
type Host struct {
	Name        string
	Environment string
	Facts       *pcore.Hash
	Trusted     *pcore.Hash
	Resources   []Resource
	Packages    []Package

	factNames []string // of a record: the facts that its host meant to publish
}

// HostOf gives what a host's record says of it: its environment, $trusted, and the facts that it publishes.
func HostOf(r *record.Record) (h Host) {
	recordHosts{r}.load(0, noResources, &h)
	return h
}

// Resource is one resource of a host's catalog.
type Resource struct {
	catalog.Ref
	Exported bool
	Tags     []string
	Params   *pcore.Hash
	File     string
	Line     int
}

// Package is one row of package_inventory.
type Package struct{ Name, Version, Provider string }

// part says which resources a scan reads.
type part int

const (
	noResources part = iota
	classesOnly
	exportsOnly
	allResources
)

// hosts gives the hosts of a run one at a time, so that a large fleet is never all decoded at once.
type hosts interface {
	count() int
	load(i int, resources part, into *Host)
}

type wholeHosts []Host

func (w wholeHosts) count() int { return len(w) }

func (w wholeHosts) load(i int, _ part, into *Host) { *into = w[i] }

type recordHosts []*record.Record

func (records recordHosts) count() int { return len(records) }

func (records recordHosts) load(i int, resources part, into *Host) {
	r := records[i]
	*into = Host{Name: r.Name, Environment: r.Host.Environment, Resources: into.Resources[:0]}
	if resources == exportsOnly {
		for _, encoded := range r.Host.Exports {
			e, _ := record.DecodeExport(encoded.Raw) // checked when the record arrived
			exported := Resource{Ref: e.Ref, Exported: true, Tags: e.Tags, Params: e.Params, File: e.File, Line: e.Line}
			into.Resources = append(into.Resources, exported)
		}
		return
	}
	inventory := r.Host.Inventory(resources == classesOnly)
	into.Facts, into.factNames = inventory.Facts, inventory.FactNames
	into.Trusted = r.Believed(inventory.Trusted)
	for _, class := range inventory.Classes {
		into.Resources = append(into.Resources, Resource{Ref: catalog.Ref{Type: "Class", Title: class}})
	}
}
