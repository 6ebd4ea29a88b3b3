package facts

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/puppet/pcore"
)

func TestEveryWaitEnds(t *testing.T) {
	for name, files := range map[string]string{
		"a loop":           "-- modules/m/lib/facter/f.rb --\nFacter.add(:slow) { setcode { loop { } } }",
		"a sleep":          "-- modules/m/lib/facter/f.rb --\nFacter.add(:slow) { setcode { sleep 1 until false } }",
		"a rescued sleep":  "-- modules/m/lib/facter/f.rb --\nFacter.add(:slow) { setcode { begin; sleep 200; rescue Exception; retry; end } }",
		"a confine":        "-- modules/m/lib/facter/f.rb --\nFacter.add(:slow) { confine { sleep 200 }; setcode { 1 } }",
		"the file's top":   "-- modules/m/lib/facter/f.rb --\nsleep 200\nFacter.add(:slow) { setcode { 1 } }",
		"a command":        "-- modules/m/lib/facter/f.rb --\nFacter.add(:slow) { setcode 'sleep 200' }",
		"an external fact": "-- modules/m/facts.d/slow.sh --\n#!/bin/sh\nexec sleep 200",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limited, _ := fakeHost(t, filesOf(files), Options{})
			limited.limit = 50 * time.Millisecond
			if _, _, err := limited.Fact("slow"); !errors.Is(err, ErrStopped) || !strings.Contains(err.Error(), "limit of 50ms") {
				t.Errorf("past its limit: %v", err)
			}
			// What was cut short must not pass for a host that has no such facts.
			if _, _, err := limited.Fact("kernel"); !errors.Is(err, ErrStopped) {
				t.Errorf("afterwards: %v", err)
			}

			told, _ := fakeHost(t, filesOf(files), Options{})
			ctx, stop := context.WithCancel(t.Context())
			told.Heed(ctx)
			time.AfterFunc(50*time.Millisecond, stop)
			if _, _, err := told.Fact("slow"); !errors.Is(err, context.Canceled) {
				t.Errorf("told to stop: %v", err)
			}
		})
	}
}

func TestASetOutlivesItsRun(t *testing.T) {
	ctx, end := context.WithCancel(t.Context())
	s, _ := fakeHost(t, filesOf("-- modules/m/lib/facter/f.rb --\n%w[a b].each { |n| Facter.add(n) { setcode \"echo #{n}\" } }"), Options{Context: ctx})
	first, _, _ := s.Fact("a")
	end()
	s.Heed(t.Context())
	second, _, err := s.Fact("b")
	if first != pcore.String("a") || second != pcore.String("b") {
		t.Errorf("got %v and %v: %v", first, second, err)
	}
}

func TestCertnameIsTheHostAndItsDomain(t *testing.T) {
	s, _ := fakeHost(t, filesOf("-- etc/hosts --\n127.0.0.1 localhost web1\n-- etc/resolv.conf --\nsearch Example.test"), Options{})
	if s.Certname() != "web1.example.test" || s.FQDN() != "localhost" {
		t.Errorf("the certname is %s and the fqdn %s", s.Certname(), s.FQDN())
	}
}

func TestSavedForms(t *testing.T) {
	const row = `{"certname": "web1", "name": "kernel", "value": "Linux"}`
	for text, refusal := range map[string]string{
		`{"clientcert": "web1", "kernel": "Linux"}`:                               "",
		`{"name": "web1", "values": {"kernel": "Linux"}}`:                         "",
		`{"certname": "web1", "producer": "p", "values": {"kernel": "Linux"}}`:    "",
		`[{"certname": "web1", "facts": {"kernel": "Linux"}, "trusted": {}}]`:     "",
		`{"certname": "web1", "facts": {"href": "/pdb", "data": [` + row + `]}}`:  "",
		`[` + row + `, {"certname": "web1", "name": "os", "value": {}}]`:          "",
		`{"certname": "web1", "facts": {"href": "/pdb"}}`:                         "holds no facts",
		`[` + row + `, {"certname": "web2", "name": "kernel", "value": "Linux"}]`: "both web1 and web2",
		`[]`: "holds no facts",
	} {
		path := filepath.Join(t.TempDir(), "facts.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := Load(path)
		if refusal != "" || err != nil {
			if refusal == "" || err == nil || !strings.Contains(err.Error(), refusal) {
				t.Errorf("%s: got %v, want the refusal %q", text, err, refusal)
			}
			continue
		}
		if kernel, _, _ := s.Fact("kernel"); kernel != pcore.String("Linux") || s.Certname() != "web1" {
			t.Errorf("%s gives %v for %q", text, kernel, s.Certname())
		}
	}
}
