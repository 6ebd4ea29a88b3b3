package augeas

import "os"

// Version is the release of Augeas whose behaviour this one has.
const Version = "1.14.1"

// Host is all that a Session needs of the machine.
type Host interface {
	// ModuleDirs lists the Puppet modules, which may bring lenses.
	ModuleDirs() []string
	// OSFamily is the fact os.family, by which a missing package is named.
	OSFamily() string
	// OpenFile opens a regular file to read.
	OpenFile(path string) (*os.File, error)
	// Write makes an edit, atomically. The file keeps its owner, mode and labels.
	Write(e Edit, mode SaveMode) error
	// Remember gives what load last gave for key. If the host has changed since, it calls load again, with that.
	Remember(key any, load func(last any) any) any
}
