//go:build lab

package rubypuppet

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/ruby"
)

var update = flag.Bool("update", false, "write lacking.txt")

// listNames writes the names in each class of Puppet and Facter, by the way in which they are reached.
const listNames = `
require 'json'
require 'puppet'
Puppet.initialize_settings
%w[util/inifile util/filetype util/fileparsing util/retry_action util/selinux util/symbolic_file_mode util/diff util/checksums
   util/network_device util/package provider/parsedfile provider/package property/list property/ordered_list property/keyvalue
   property/boolean parameter/boolean parameter/path resource_api resource_api/simple_provider].each { require "puppet/#{_1}" }
names = {}
walk = lambda do |owner|
  own = owner.public_instance_methods(false) - Object.instance_methods
  mixed_in = owner.singleton_class.ancestors.drop(1).take_while { !_1.is_a?(Class) }
  statics = owner.singleton_methods(false) | mixed_in.flat_map { _1.public_instance_methods(false) }
  names[owner.name] = { '::' => owner.constants(false), '.' => statics, '#' => own }
  owner.constants(false).each do |name|
    inner = owner.const_get(name, false)
    walk.call(inner) if inner.is_a?(Module) && inner.name == "#{owner.name}::#{name}"
  rescue LoadError, NameError
    next
  end
end
[Puppet, Facter].each(&walk)
File.write('names.json', names.to_json)
`

// probe reports whether a name is there, and whether asking for it is refused.
func probe(t *testing.T, in *ruby.Interp, owner, kind, name string) (present, refused bool) {
	code := map[string]string{"::": "%s.const_get(%q) && true", ".": "%s.respond_to?(%q)", "#": "%s.method_defined?(%q)"}[kind]
	v, err := in.EvalString("probe.rb", "begin; "+fmt.Sprintf(code, owner, name)+"; rescue NameError; false; end")
	if _, refused := errors.AsType[*ruby.Refusal](err); refused {
		return false, true
	}
	if err != nil {
		t.Fatalf("%s%s%s: %v", owner, kind, name, err)
	}
	return v != ruby.False, false
}

func TestLackingNamesAreAllListed(t *testing.T) {
	dir := labtest.Dir(t)
	if result := labtest.Run(t, labtest.Reference, dir, "ruby <<'END'"+listNames+"END"); result.Code != 0 {
		t.Fatal(result.Output)
	}
	var names map[string]map[string][]string
	text, err := os.ReadFile(filepath.Join(dir, "names.json"))
	if err := errors.Join(err, json.Unmarshal(text, &names)); err != nil {
		t.Fatal(err)
	}
	in := New(Context{})
	in.BeforeNameError = nil
	absent := map[string][]string{}
	for owners := []string{"Puppet", "Facter"}; len(owners) > 0; owners = owners[1:] {
		owner := owners[0]
		for kind, list := range names[owner] {
			for _, name := range list {
				present, refused := probe(t, in, owner, kind, name)
				if present && kind == "::" {
					owners = append(owners, owner+kind+name)
				} else if !present && !refused {
					absent[owner+kind] = append(absent[owner+kind], name)
				}
			}
		}
	}
	heading, _, _ := strings.Cut(lacking, "\n")
	lines := []string{heading}
	for _, owner := range slices.Sorted(maps.Keys(absent)) {
		slices.Sort(absent[owner])
		lines = append(lines, owner+" "+strings.Join(absent[owner], " "))
		for _, name := range absent[owner] {
			if !*update && !isLacking(owner, name) {
				t.Errorf("%s%s is neither there nor refused", owner, name)
			}
		}
	}
	if *update {
		if err := os.WriteFile("lacking.txt", []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
