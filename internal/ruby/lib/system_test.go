package lib

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/ruby"
)

func TestPTY(t *testing.T) {
	code := `r, w, pid = PTY.spawn("sh", "-c", "test -t 0 && printf 'Name: '; read x; echo \"hi $x.\"; read x"); a = [r.expect(/(N)ame: /, 60)]; w.puts "é"; a << r.expect(".", 60); w.puts; Process.wait(pid); a`
	if got, want := answer(withCommands(), code), `[["Name: ", "N"], ["é\r\nhi é."]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyTheAllowedFolderChanges(t *testing.T) {
	top := t.TempDir()
	allowed, kept := filepath.Join(top, "allowed"), filepath.Join(top, "allowed-not")
	if err := errors.Join(os.Mkdir(allowed, 0o755), os.WriteFile(kept, []byte("old"), 0o644)); err != nil {
		t.Fatal(err)
	}
	run := func(code string) string {
		in := New()
		in.System = &ruby.Machine{Writable: []string{allowed}}
		return answer(in, `Dir.chdir("`+allowed+`"); kept = "../allowed-not"; `+code)
	}
	if got := run(`FileUtils.mkdir_p("a/b"); File.symlink(kept, "link"); File.symlink("..", "up"); File.write("a/b/c", "new")`); got != "3" {
		t.Fatal(got)
	}
	for _, code := range []string{
		`File.write(kept, "")`, `File.write("link", "")`, `File.write("up/allowed-not", "")`, `File.open(kept, "r+")`,
		`File.open(kept, File::TRUNC)`, `File.open(kept).chmod(0)`, `File.chmod(0, "link")`, `File.delete(kept)`, `File.rename(kept, "x")`,
		`File.link(kept, "x")`, `File.truncate(kept, 0)`, `File.utime(0, 0, kept)`, `Dir.mkdir("../x")`, `FileUtils.rm_rf(kept)`,
		`Tempfile.new("x", "..")`, `Pathname(kept).write("")`, `IO.copy_stream("a/b/c", kept)`,
	} {
		if got := run(code); !strings.Contains(got, "is not allowed here") {
			t.Errorf("%s: got %s", code, got)
		}
	}
	if text, err := os.ReadFile(kept); string(text) != "old" {
		t.Errorf("the file now holds %q, %v", text, err)
	}
}

// waits are pieces of code that never end by themselves.
var waits = []string{
	"sleep", "loop {}", "`sleep 600`", "system('sleep 600')", "Open3.capture3('sleep 600')", "IO.pipe.then { |r, w| r.read + w.inspect }",
	"IO.pipe.then { |r, w| w.write('x' * 10**6) + r.inspect }", "IO.pipe.then { |r, w| IO.select([r]) + w.inspect }",
	"Process.wait(spawn('sleep 600'))", "Tempfile.create { |f| f.flock(File::LOCK_EX); File.open(f.path).flock(File::LOCK_EX) }",
}

func TestEveryWaitHearsAStopAndRunsEnsure(t *testing.T) {
	for _, code := range waits {
		in := withCommands()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		in.Context = ctx
		_, err := in.EvalString("", "begin; "+code+"; rescue Exception; ensure; $ensured = true; end")
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || in.Global("$ensured") != ruby.True {
			t.Errorf("%s: error %v, ensured %v", code, err, in.Global("$ensured"))
		}
	}
}

func TestEveryWaitHearsATimeoutAndHasALimit(t *testing.T) {
	for _, code := range waits {
		if got := answer(withCommands(), "Timeout.timeout(0.02) { "+code+" }"); got != "Timeout::Error: execution expired" {
			t.Errorf("%s: under a timeout, got %s", code, got)
		}
		in := withCommands()
		in.MaxWait = 20 * time.Millisecond
		if code != "loop {}" && !strings.Contains(answer(in, code), "one of pullet's limits") {
			t.Errorf("%s: no limit", code)
		}
	}
}

func TestCloseRemovesTempfiles(t *testing.T) {
	in := New()
	path := strings.Trim(answer(in, "Timeout.timeout(60) { $t = Tempfile.new }; $t.path"), `"`)
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	Close(in)
	if _, err := os.Stat(path); err == nil {
		t.Errorf("%s is still there", path)
	}
}

func TestAPanicIsAnInternalError(t *testing.T) {
	in := New()
	in.Def(ruby.ObjectClass, "faulty", 0, 0, func(c *call) value { return c.Args[1] })
	if got := answer(in, "begin; faulty; rescue Exception; end"); !strings.HasPrefix(got, "internal error") {
		t.Errorf("got %s", got)
	}
}
