package rubypuppet

import (
	_ "embed"
	"strings"

	"example.com/pullet/internal/ruby"
)

// lacking lists what real Puppet and Facter have in the classes that are here, and those classes do not.
// A line is "Class::", "Class." or "Class#", and then names. The lab's test of this package writes it.
//
//go:embed lacking.txt
var lacking string

// refuseLacking stops code that is about to get a NameError which Puppet would not raise.
// Code could rescue that error, and Facter only logs it, so a fact would be missing in silence.
func refuseLacking(in *ruby.Interp, receiver ruby.Value, name string) {
	refuse := func(kind, owner string) {
		if isLacking(owner, name) {
			in.Refuse("the %s %s%s", kind, owner, name)
		}
	}
	if class, ok := receiver.(*ruby.Class); ok {
		for _, ancestor := range in.Ancestors(class) {
			refuse("constant", ancestor.Name+"::")
			refuse("method", ancestor.Name+".")
		}
	}
	for _, ancestor := range in.Ancestors(ruby.ClassOf(receiver)) {
		refuse("method", ancestor.Name+"#")
	}
}

func isLacking(owner, name string) bool {
	_, rest, listed := strings.Cut(lacking, "\n"+owner+" ")
	names, _, _ := strings.Cut(rest, "\n")
	return listed && ruby.HasWord(names, name)
}
