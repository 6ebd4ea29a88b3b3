package catalog

import (
	"slices"
	"sync"
)

var schemas sync.Map // name to *Schema, filled on demand

// Native returns the schema of a native type by its lower-case name, or nil. The caller must not change it.
func Native(name string) *Schema {
	if s, ok := schemas.Load(name); ok {
		return s.(*Schema)
	}
	s := coreSchema(name)
	if s == nil {
		s = systemSchema(name)
	}
	if s == nil {
		return nil
	}
	s.Name = name
	shared, _ := schemas.LoadOrStore(name, s)
	return shared.(*Schema)
}

// NativeNames lists the native types in alphabetical order.
func NativeNames() []string {
	names := slices.Concat(coreTypes, systemTypes)
	slices.Sort(names)
	return names
}
