package compiler_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/compiler"
)

// sharingRepo writes an environment whose one class takes a Net::Ports, and opens it.
func sharingRepo(t *testing.T, port string) *compiler.Environment {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"manifests/site.pp": `if $trusted['certname'] == 'own' { include net::own }
			class { 'net': ports => [[80]] }`,
		"modules/net/manifests/init.pp": "class net(Optional[Net::Ports] $ports) {}",
		"modules/net/manifests/own.pp":  "class net::own {} type Net::Own::Port = Variant[String, Array[Net::Own::Port]]",
		"modules/net/types/ports.pp":    "type Net::Ports = Array[Net::Own::Port]",
		"modules/net/types/own/port.pp": "type Net::Own::Port = " + port,
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	env, err := compiler.Open(dir, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return env
}

func TestATypeThatCompilesShareIsAnInputOfEach(t *testing.T) {
	for _, port := range []string{"Array[Integer]", "Variant[Integer, Net::Ports]"} {
		env, changed := sharingRepo(t, port), sharingRepo(t, "Boolean")
		for range 3 {
			request := compiler.Request{Certname: "web", Record: true}
			result, err := env.Compile(t.Context(), request)
			if err != nil {
				t.Fatal(err)
			}
			if _, whyNot := changed.Reuse(t.Context(), request, result); !strings.Contains(whyNot, "own/port.pp") {
				t.Errorf("with %s, a changed alias gives %q", port, whyNot)
			}
		}
	}
}

func TestAManifestsOwnAliasWinsOverOneThatCompilesShare(t *testing.T) {
	env := sharingRepo(t, "Array[Integer]")
	for _, host := range []string{"web", "own", "web"} {
		_, err := env.Compile(t.Context(), compiler.Request{Certname: host})
		refused := err != nil && strings.Contains(err.Error(), "parameter 'ports'")
		if refused != (host == "own") || !refused && err != nil {
			t.Errorf("%s: %v", host, err)
		}
	}
}
