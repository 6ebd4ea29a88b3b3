//go:build lab

package augeashost_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/applier/internal/augeashost"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/augeas/lang"
	"example.com/pullet/internal/labtest"
)

// reference gives the root of the lab's image with Puppet, and has its lenses stand for the system's.
func reference(t testing.TB) (root string) {
	t.Helper()
	root = strings.Replace(labtest.Modules(t), labtest.Bare+labtest.HostModules, labtest.Reference, 1)
	system := augeas.SystemLenses
	t.Cleanup(func() { augeas.SystemLenses = system })
	augeas.SystemLenses = []string{root + "/usr/share/augeas/lenses/dist"}
	return root
}

func TestTheStockLensesPassTheirOwnTests(t *testing.T) {
	reference(t)
	files, _ := filepath.Glob(augeas.SystemLenses[0] + "/tests/*.aug")
	stock, _ := filepath.Glob(augeas.SystemLenses[0] + "/*.aug") // some hold tests too
	count := 0
	for _, file := range append(files, stock...) {
		outcomes, err := lang.NewLibrary(augeas.SystemLenses).RunTests(file)
		count += len(outcomes)
		for _, err := range append(outcomes, err) {
			if err != nil {
				t.Error(err)
			}
		}
	}
	t.Logf("%d tests", count)
	if count < 1700 {
		t.Errorf("only %d tests were found", count)
	}
}

func TestAnAnchorMakesNoLensAmbiguous(t *testing.T) {
	reference(t)
	s, err := augeas.Open(augeashost.Of(&host.Host{}), augeas.Options{TypeCheck: true})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Lens("Sip_Conf.lns"); err != nil {
		t.Error(err)
	}
}

func TestEachFileOfAHostIsWrittenBackAsItWas(t *testing.T) {
	root := t.TempDir()
	// A copy, since a link in the image leads out of it.
	image := os.DirFS(reference(t))
	err := fs.WalkDir(image, "etc", func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			text, _ := fs.ReadFile(image, path)
			applytest.Write(t, filepath.Join(root, path), string(text))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	s, err := augeas.Open(augeashost.Of(&host.Host{}), augeas.Options{Root: root, Autoload: true})
	if err != nil {
		t.Fatal(err)
	}
	// This lens gives A::B and A { B } the same tree on purpose, and always writes the second.
	_, err = s.Paths().Remove("/augeas/load/AptConf")
	if err := errors.Join(err, s.Load()); err != nil {
		t.Fatal(err)
	}
	nodes, err := s.Paths().Select("/files//*")
	for _, n := range nodes {
		n.Touch()
	}
	if len(nodes) < 1000 {
		t.Errorf("only %d nodes were read (%v)", len(nodes), err)
	}
	edits, err := s.Edits()
	if err != nil {
		t.Error(err)
	}
	for _, edit := range edits {
		t.Errorf("%s is written back as\n%s", edit.Path, edit.New)
	}
}

// BenchmarkNoChange is a whole run of one resource that is in sync, with nothing cached from before.
func BenchmarkNoChange(b *testing.B) {
	root := reference(b)
	for name, attributes := range map[string][]any{
		"lens":     {"lens", "Shellvars.lns", "incl", "/etc/default/cron"},
		"context":  {"context", "/files/etc/default/cron"},
		"autoload": {"context", "/files/etc/*[label() = 'default']/cron"},
	} {
		task := applytest.Declare("augeas", "a", append(attributes, "root", root, "changes", `set READ_ENV '"yes"'`)...)
		b.Run(name, func(b *testing.B) {
			before := cpuTime(b)
			for b.Loop() {
				applytest.Apply(b, applier.Options{Noop: true}, task).Want(b)
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
