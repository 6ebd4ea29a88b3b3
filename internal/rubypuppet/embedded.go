package rubypuppet

import (
	"embed"
	"strings"

	"example.com/pullet/internal/augeas/rubyaugeas"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

//go:embed ruby
var sources embed.FS

// ownPrefix starts the name by which one embedded file requires another. No module's file can stand in for it.
const ownPrefix = "pullet/"

// requireOwn satisfies a require of embedded Ruby, or of a library that is always loaded.
func requireOwn(in *ruby.Interp, name string) bool {
	if file, ok := strings.CutPrefix(name, ownPrefix); ok {
		return runEmbedded(in, file)
	}
	switch name {
	case "puppet", "facter", "puppet_x", "semantic_puppet":
		return true
	case "deep_merge":
		return runEmbedded(in, "gems/deep_merge")
	case "augeas":
		installAugeas(in)
		return true
	}
	return false
}

// installAugeas serves code outside a provider. The applier has given providers a class of its own before they ask.
func installAugeas(in *ruby.Interp) {
	s := stateOf(in)
	var dirs []string
	for _, m := range s.Modules {
		dirs = append(dirs, m.Dir)
	}
	rubyaugeas.InstallReader(in, dirs, func() string {
		return in.ToS(in.Send(Facter, "value", ruby.Str("os.family")))
	})
}

// runEmbedded runs a file of ruby/ unless that has been done, and reports whether there is one.
func runEmbedded(in *ruby.Interp, file string) bool {
	s := stateOf(in)
	if s.embedded[file] {
		return true
	}
	text, err := sources.ReadFile("ruby/" + file + ".rb")
	if err != nil {
		return false
	}
	s.embedded[file] = true
	in.RunEmbedded("puppet/"+file+".rb", string(text))
	return true
}

// autoloadParts has each constant that is written in Ruby loaded when it is first named.
func autoloadParts(in *ruby.Interp) {
	for _, part := range [...]struct {
		under           *ruby.Class
		file, constants string
	}{
		{Puppet, "type", "Type"},
		{Puppet, "type/relations", "Relationship"},
		{Puppet, "parameter", "Parameter"},
		{Puppet, "coercion", "Coercion"},
		{Puppet, "property", "Property"},
		{Puppet, "provider", "Provider"},
		{Puppet, "confine", "Confine Confiner"},
		{Puppet, "resource", "Resource"},
		{Puppet, "resource_api", "ResourceApi"},
		{Puppet, "file_system", "FileSystem"},
		{Puppet, "http", "HTTP"},
		{lib.Gem, "gems/specification", "Specification LoadError MissingSpecError"},
		{utilModule, "util/logging", "Logging Log Errors Warnings Tagging Docs"},
		{settingsClass, "environment_conf", "EnvironmentConf"},
		{utilModule, "util/tag_set", "TagSet"},
		{utilModule, "util/lockfile", "Lockfile"},
		{utilModule, "util/feature", "Feature"},
		{utilModule, "util/accounts", "POSIX SUIDManager"},
		{utilModule, "util/helpers", "Checksums Diff RetryAction SELinux SymbolicFileMode CharacterEncoding NetworkDevice"},
		{utilModule, "util/file_type", "FileType"},
		{utilModule, "util/file_parsing", "FileParsing"},
		{utilModule, "util/ini_config", "IniConfig"},
	} {
		autoload(in, part.under, part.constants, part.file)
	}
	// Puppet::Util is native, so that what it lacks is refused by name, but most of its methods are Ruby.
	in.Autoload(Puppet, "Util", func() {
		in.SetConst(Puppet, "Util", utilModule)
		runEmbedded(in, "util")
	})
}

func autoload(in *ruby.Interp, under *ruby.Class, constants, file string) {
	load := func() { runEmbedded(in, file) }
	for name := range strings.FieldsSeq(constants) {
		in.Autoload(under, name, load)
	}
}
