package augeas_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

const lenses = "../../../../internal/augeas/testdata"

func TestMain(m *testing.M) {
	// Whatever lenses this machine has stay out of it.
	augeas.SystemLenses = nil
	_ = os.Unsetenv("AUGEAS_LENS_LIB")
	os.Exit(m.Run())
}

func edit(path string, attributes ...any) *catalog.Resource {
	return applytest.Declare("augeas", "a", append(attributes, "lens", "Blocks.lns", "incl", path, "load_path", lenses)...)
}

func TestAChangeLeavesTheRestAlone(t *testing.T) {
	path := applytest.Seed(t, "#  café\r\n<web>\n\tport='80'\n</web>")
	r := applytest.Twice(t, applier.Options{ShowDiff: true}, edit(path, "changes", []string{"set web/port 443", "set new 1"}))
	applytest.Holds(t, path, "#  café\r\n<web>\n\tport='443'\n</web>\nnew = 1\n")
	if info, _ := os.Stat(path); info.Mode() != 0o640 || !strings.Contains(r.Log, "+\tport='443'") {
		t.Errorf("the mode is %v, and the log:\n%s", info.Mode(), r.Log)
	}
}

func TestAFileWithNoFinalNewlineIsInSync(t *testing.T) {
	path := applytest.Seed(t, "a=1")
	applytest.Apply(t, applier.Options{}, edit(path, "changes", "set a 2\nset a 1")).Want(t)
	applytest.Holds(t, path, "a=1")
}

func TestAFailureSaysWhereAndWritesNoFile(t *testing.T) {
	dir := t.TempDir()
	applytest.Write(t, dir+"/good", "a=1\n")
	applytest.Write(t, dir+"/bad", "a=1\n  ???\n")
	for change, want := range map[string]string{
		"set bad/a 2":      dir + "/bad: the text does not match the lens at line 2, column 3",
		"touch bad":        dir + "/bad: the text does not match the lens",
		"set good/b 'x y'": "/good/b: the lens allows no node with this label and value",
	} {
		task := edit(dir+"/*", "context", "/files"+dir, "changes", []string{"set good/a 2", change})
		applytest.Apply(t, applier.Options{}, task).Fails(t, want)
		applytest.Holds(t, dir+"/good", "a=1\n")
		applytest.Holds(t, dir+"/bad", "a=1\n  ???\n")
	}
}

func TestRemovingAFolderSparesWhatCannotBeRead(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{"good": "a=1\n", "bad": "???\n", "old.bak": "a=1\n", ".hidden": "a=1\n"} {
		applytest.Write(t, root+"/etc/app/"+name, text)
	}
	applytest.Twice(t, applier.Options{}, applytest.Declare("augeas", "a",
		"root", root, "load_path", lenses+":"+stockFolder(t), "changes", "rm /files/etc/app"))
	if left, _ := os.ReadDir(root + "/etc/app"); len(left) != 3 {
		t.Errorf("left: %v", left)
	}
	applytest.Holds(t, root+"/etc/app/good", "absent")
}

// stockFolder passes for the lenses that come with Augeas.
func stockFolder(t *testing.T) string {
	dir := t.TempDir()
	applytest.Write(t, dir+"/util.aug", "module Util =")
	return dir
}

func TestASecretStaysOutOfTheLog(t *testing.T) {
	path := applytest.Seed(t, "")
	for _, change := range []string{"set a swordfish", "set swordfish[ 1", "ins a after swordfish", "set 9swordfish 1", "swordfish"} {
		r := applytest.Apply(t, applier.Options{ShowDiff: true}, edit(path, "changes", pcore.NewSensitive(pcore.String("rm b\n"+change))))
		if strings.Contains(r.Log, "swordfish") {
			t.Errorf("%s logs:\n%s", change, r.Log)
		}
	}
	applytest.Holds(t, path, "\na = swordfish\n")
}

func TestMissingLensesAreNamedAndWaitedFor(t *testing.T) {
	path, dir := applytest.Seed(t, "a=1\n"), t.TempDir()
	options := applier.Options{Facts: pcore.HashOf(pcore.String("os"), pcore.HashOf(pcore.String("family"), pcore.String("RedHat")))}
	// Removing from a tree that could not be read must not pass for being in sync.
	task := applytest.Declare("augeas", "a", "lens", "Blocks.lns", "incl", path, "load_path", dir, "changes", "rm a")
	applytest.Apply(t, options, task).Fails(t, "Blocks (blocks.aug) was not found; Augeas's lenses are not installed: install the package augeas-libs")
	source, _ := filepath.Abs(lenses + "/blocks.aug")
	applytest.Apply(t, options, task, applytest.Declare("file", dir+"/blocks.aug", "source", source)).
		Want(t, "success File["+dir+"/blocks.aug]/ensure", "success Augeas[a]/returns")
	applytest.Holds(t, path, "")
}

func TestALensThatARunReplacesIsReadAgain(t *testing.T) {
	path, dir := applytest.Seed(t, "a\n"), t.TempDir()
	const module = `module M = let lns = [ key /%s/ . del "\n" "\n" ]*`
	applytest.Write(t, dir+"/m.aug", fmt.Sprintf(module, "a"))
	touch := func(label string) *catalog.Resource {
		return applytest.Declare("augeas", label, "lens", "M.lns", "incl", path, "load_path", dir, "changes", "touch "+label)
	}
	applytest.Apply(t, applier.Options{}, touch("a"), applytest.Declare("file", dir+"/m.aug", "content", fmt.Sprintf(module, ".")), touch("b"))
	applytest.Holds(t, path, "a\nb\n")
}
