//go:build lab

package plan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/preview/plan"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/sys/gctune"
)

// BenchmarkFleet plans a change of one web host's weight over 400 hosts of the
// example fleet, in which each host collects every other's address and three keys.
// The first plan finds no record of an earlier one.
func BenchmarkFleet(b *testing.B) {
	base, head := filepath.Join(labtest.Root(b), "test/fleet/control-repo"), b.TempDir()
	if err := os.CopyFS(head, os.DirFS(base)); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(head, "data/nodes/web1.example.test.yaml"), []byte("profile::pool_member::weight: 7\n"), 0o644); err != nil {
		b.Fatal(err)
	}
	var hosts []*fleet.Host
	for i, role := range slices.Concat(slices.Repeat([]string{"web"}, 300), slices.Repeat([]string{"lb"}, 20), slices.Repeat([]string{"cache"}, 80)) {
		name := fmt.Sprintf("%s%d.example.test", role, i+1)
		hosts = append(hosts, &fleet.Host{Name: name, Facts: facts.Fixed(fleet.MadeUpFacts(name, "Debian", i, false))})
	}
	settings := &config.Config{Environment: "production", Basemodulepath: labtest.Modules(b), StrictVariables: true}
	gctune.Roomy() // as the command does
	planOnce := func(b *testing.B, passes string) {
		w := fleet.NewWorkspace(fleet.Options{Config: settings, Mask: &mask.Set{}})
		defer w.Close()
		before, err1 := w.OpenDir(b.Context(), base)
		after, err2 := w.OpenDir(b.Context(), head)
		if err1 != nil || err2 != nil {
			b.Fatal(err1, err2)
		}
		p, err := plan.Make(b.Context(), before, after, fleet.Roster{Fleets: [][]*fleet.Host{hosts}}, memoryIn(b, before, passes))
		if err != nil || p.Changed != 20 || len(p.Groups) != 1 || !strings.Contains(p.Markdown(), "weight 7") {
			b.Fatalf("%v\n%s", err, p.Markdown())
		}
	}
	measure := func(b *testing.B, passes func() string) {
		started := cpu()
		for b.Loop() {
			planOnce(b, passes())
		}
		b.ReportMetric((cpu()-started).Seconds()/float64(b.N), "cpu-s/op")
	}
	b.Run("first", func(b *testing.B) { measure(b, b.TempDir) })
	b.Run("later", func(b *testing.B) {
		passes := b.TempDir()
		planOnce(b, passes)
		measure(b, func() string { return passes })
	})
}

func cpu() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
