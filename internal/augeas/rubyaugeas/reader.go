package rubyaugeas

import (
	"os"

	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/ruby"
)

// InstallReader gives the class to facts, functions and templates, whose sessions may read files but not save them.
func InstallReader(in *ruby.Interp, moduleDirs []string, osFamily func() string) {
	Install(in, &reader{in: in, moduleDirs: moduleDirs, osFamily: osFamily, remembered: map[any]any{}})
	// Which lenses and files a session reads is not recorded, so a compile that has one is never skipped.
	ruby.Local[binding](in).reads = ruby.Input{Kind: "Augeas"}
}

// reader implements augeas.Host.
type reader struct {
	in         *ruby.Interp
	moduleDirs []string
	osFamily   func() string
	remembered map[any]any
}

func (r *reader) ModuleDirs() []string                 { return r.moduleDirs }
func (r *reader) OSFamily() string                     { return r.osFamily() }
func (*reader) OpenFile(path string) (*os.File, error) { return os.Open(path) }

func (r *reader) Write(e augeas.Edit, mode augeas.SaveMode) error {
	if mode != augeas.Noop {
		r.in.Refuse("saving %s with Augeas, outside a provider,", e.Path)
	}
	return nil
}

func (r *reader) Remember(key any, load func(last any) any) any {
	v, known := r.remembered[key]
	if !known {
		v = load(nil)
		r.remembered[key] = v
	}
	return v
}
