package compiler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/pullet/compiler"
)

func TestAuditJudgesRubyFilesWithoutRunningThem(t *testing.T) {
	files := map[string]struct{ text, want string }{
		"templates/plain.erb":                {"<% raise File.exists?(@a).to_json %>", "template stdlib/plain.erb native 0"},
		"templates/sub/dns.erb":              {"\n<%= TCPServer.new(@a) %>", "template stdlib/sub/dns.erb refused 2 the constant TCPServer"},
		"templates/broken.erb":               {"<% if a %>", "template stdlib/broken.erb refused 1 syntax error"},
		"lib/puppet/functions/kit/gem.rb":    {"require 'json'\nrequire 'toml'", "function kit::gem refused 2 the library toml"},
		"lib/puppet/functions/kit/either.rb": {"begin; require 'toml'; rescue LoadError; end", "function kit::either native 0"},
		"lib/puppet/functions/kit/own.rb":    {"class Queue; end; Queue.new; Puppet.debug(1)", "function kit::own native 0"},
		"lib/puppet/parser/functions/old.rb": {"Puppet::Util.safe_posix_fork(1)", "function old refused 1 the method Puppet::Util.safe_posix_fork"},
		"lib/facter/fine.rb":                 {"Facter.add(:a) { setcode { Facter::Core::Execution.which('a') } }", "fact fine native 0"},
		"lib/facter/service_provider.rb":     {"Puppet::Type.type(:service)", "fact service_provider native 0"},
		"lib/facter/threads.rb":              {"Thread.new { 1r }", "fact threads refused 1 the constant Thread"},
		"lib/puppet/type/file_line.rb":       {"Thread", "type file_line native 0"},
		"lib/puppet/type/queue.rb":           {"", "type queue native 0"},
	}
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, file := range files {
		tree["modules/stdlib/"+name] = &fstest.MapFile{Data: []byte(file.text)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	env, err := compiler.Open(dir, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	plugins := env.Audit(t.Context())
	if len(plugins) != len(files) {
		t.Errorf("got %d plugins, want %d", len(plugins), len(files))
	}
	for _, p := range plugins {
		want := files[strings.TrimPrefix(p.Path, filepath.Join(dir, "modules/stdlib")+"/")].want
		if got := fmt.Sprint(p.Kind, " ", p.Name, " ", p.Verdict, " ", p.At.Line, " ", p.Reason); want == "" || !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", p.Path, got, want)
		}
	}
}
