package lib

import (
	"embed"

	"example.com/pullet/internal/ruby"
)

// files holds the libraries that are written in Ruby. Each is parsed and run when it is first used.
//
//go:embed rb
var files embed.FS

func init() {
	ruby.SetLibrary(files)
	ruby.ObjectClass.Define(func(t *table) {
		t.Autoload("FileUtils", "fileutils")
		t.Autoload("Find", "find")
		t.Autoload("Delegator SimpleDelegator", "delegate")
		t.Announce("DelegateClass", "delegate")
		t.Autoload("REXML", "rexml")
		t.Autoload("Logger", "logger")
		t.Autoload("Mutex Monitor MonitorMixin ThreadError", "monitor")
		t.Autoload("Benchmark", "benchmark")
		t.Autoload("Observable", "observer")
		t.Autoload("RbConfig", "rbconfig")
	})
}

// topConst reads a top-level constant that the library is sure to have.
func topConst(in *interp, name string) value {
	v, _ := in.OwnConst(ruby.ObjectClass, name)
	return v
}
