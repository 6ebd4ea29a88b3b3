package file_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/selinux"
)

var (
	declare = applytest.Declare
	plain   applier.Options
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// hasTree checks everything under dir, each as "path mode".
func hasTree(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if info, _ := e.Info(); path != "." {
			got = append(got, fmt.Sprint(path, " ", info.Mode()))
		}
		return err
	}))
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("the tree is\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestEachKindBecomesEachOther(t *testing.T) {
	kinds := map[string][]any{
		"-rw-r-----": {"content", "text", "mode", "0640"},
		"drwxr-x---": {"ensure", "directory", "mode", "0640"},
		"Lrwxrwxrwx": {"ensure", "elsewhere"},
	}
	for from, first := range kinds {
		for to, second := range kinds {
			dir := t.TempDir()
			applytest.Twice(t, plain, declare("file", dir+"/x", first...))
			if from != to {
				applytest.Twice(t, plain, declare("file", dir+"/x", append(second, "force", true)...))
			}
			hasTree(t, dir, "x "+to)
			applytest.Twice(t, plain, declare("file", dir+"/x", "ensure", "absent", "force", true))
			hasTree(t, dir)
		}
	}
}

func TestModes(t *testing.T) {
	for mode, want := range map[string]uint32{
		"600": 0o600, "04711": 0o4711, "u+x,o+r": 0o744, "g=u": 0o660, "a+X": 0o640, "u+x,a+X": 0o740, "ug+s,+t": 0o7640, "g-r+w": 0o620, "=r": 0o444,
	} {
		path := t.TempDir() + "/x"
		applytest.Write(t, path, "")
		must(t, os.Chmod(path, 0o640))
		applytest.Apply(t, plain, declare("file", path, "mode", mode))
		var st unix.Stat_t
		must(t, unix.Stat(path, &st))
		if st.Mode&0o7777 != want {
			t.Errorf("%s of 0640 is %04o, want %04o", mode, st.Mode&0o7777, want)
		}
	}
}

func FuzzMode(f *testing.F) {
	for _, seed := range []string{"0644", "u=rwx,go=u-w", "+t", "9", ",", "é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, mode string) {
		_, err := applier.Prepare(applytest.Catalog(declare("file", "/x", "mode", mode)), applier.Options{Offline: true})
		if err != nil && !strings.Contains(err.Error(), "mode specification is invalid") {
			t.Errorf("%q gives %v", mode, err)
		}
	})
}

func TestSizeAndTimeAreNotTrusted(t *testing.T) {
	for _, size := range []int{1, 32 << 10, 100 << 10} {
		dir, content := t.TempDir(), strings.Repeat("a", size)
		applytest.Write(t, dir+"/source", content)
		for _, attributes := range [][]any{{"content", content}, {"source", dir + "/source"}} {
			applytest.Write(t, dir+"/x", content[1:]+"b")
			must(t, os.Chtimes(dir+"/x", time.Unix(1e9, 0), time.Unix(1e9, 0)), os.Chtimes(dir+"/source", time.Unix(1e9, 0), time.Unix(1e9, 0)))
			applytest.Twice(t, plain, declare("file", dir+"/x", attributes...))
			applytest.Holds(t, dir+"/x", content)
		}
	}
}

func TestRecursionMirrorsAModule(t *testing.T) {
	module, dir := t.TempDir(), t.TempDir()
	for _, path := range []string{module + "/files/a", module + "/files/sub/b", module + "/files/c.bak", dir + "/stray/x", dir + "/kept.bak"} {
		applytest.Write(t, path, path)
	}
	must(t, os.Chmod(dir+"/kept.bak", 0o444))
	applytest.Twice(t, applier.Options{Modules: []applier.Module{{Name: "m", Dir: module}}},
		declare("file", dir, "source", "puppet:///modules/m", "recurse", true, "purge", true, "force", true, "ignore", "*.bak", "mode", "0600"),
		declare("file", dir+"/a", "content", "declared"))
	hasTree(t, dir, "a -rw-r--r--", "kept.bak -r--r--r--", "sub drwx------", "sub/b -rw-------")
}

func TestSourceCannotLeaveItsModule(t *testing.T) {
	module := t.TempDir()
	applytest.Write(t, module+"/private", "x")
	r := applytest.Apply(t, applier.Options{Modules: []applier.Module{{Name: "m", Dir: module}}},
		declare("file", module+"/copy", "source", "puppet:///modules/m/../private"))
	if r.ExitCode != 4 || !strings.Contains(r.Log, "Invalid relative path") {
		t.Error(r.Log)
	}
}

func TestHTTPSource(t *testing.T) {
	const body = "served\n"
	downloads := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/missing":
			http.NotFound(w, r)
			return
		case "/summed":
			w.Header().Set("X-Checksum-Sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(body))))
		case "/corrupt":
			w.Header().Set("X-Checksum-Sha256", strings.Repeat("0", 64))
		case "/dated":
			w.Header().Set("Last-Modified", time.Unix(1e9, 0).UTC().Format(http.TimeFormat))
		case "/cut":
			w.Header().Set("Content-Length", "1000")
		}
		if r.Method == http.MethodGet {
			downloads++
			fmt.Fprint(w, body)
		}
	}))
	defer server.Close()
	dir := t.TempDir()
	for _, name := range []string{"/summed", "/dated", "/bare"} {
		downloads = 0
		applytest.Twice(t, plain, declare("file", dir+name, "source", []string{server.URL + "/missing", server.URL + name}))
		applytest.Holds(t, dir+name, body)
		if name != "/bare" && downloads != 1 {
			t.Errorf("%s was downloaded %d times", name, downloads)
		}
	}
	for _, name := range []string{"/corrupt", "/cut", "/missing"} {
		applytest.Write(t, dir+name, "old")
		r := applytest.Apply(t, plain, declare("file", dir+name, "source", strings.Replace(server.URL, "//", "//me:swordfish@", 1)+name))
		applytest.Holds(t, dir+name, "old")
		if r.ExitCode != 4 || strings.Contains(r.Log, "swordfish") {
			t.Errorf("%s: %s", name, r.Log)
		}
	}
}

func TestLargeFilesAreStreamed(t *testing.T) {
	const size = 24 << 20
	dir := t.TempDir()
	applytest.Write(t, dir+"/source", "")
	must(t, os.Truncate(dir+"/source", size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	applytest.Twice(t, plain, declare("file", dir+"/copy", "source", dir+"/source"))
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > size/8 {
		t.Errorf("copying %d bytes allocated %d", size, after.TotalAlloc-before.TotalAlloc)
	}
}

func TestValidateCmdTakesThePathAsText(t *testing.T) {
	for _, check := range []string{"grep -q ok %", "grep -q ok '%'", `grep -q ok "%"`} {
		dir := t.TempDir()
		t.Chdir(dir)
		const name = `a b'"$(touch injected);touch injected`
		applytest.Twice(t, plain, declare("file", filepath.Join(dir, name), "content", "ok", "validate_cmd", check))
		applytest.Apply(t, plain, declare("file", "x", "path", filepath.Join(dir, name), "content", "bad", "validate_cmd", check)).Want(t, "failure File[x]/content")
		hasTree(t, dir, name+" -rw-r--r--")
	}
}

func TestFilebucketRestores(t *testing.T) {
	dir, bucket := t.TempDir(), t.TempDir()
	applytest.Write(t, dir+"/x", "old")
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte("old")))
	for _, content := range []string{"new", "{sha256}" + sum} {
		applytest.Twice(t, plain, declare("file", dir+"/x", "content", content, "backup", "b"), declare("filebucket", "b", "path", bucket))
		applytest.Holds(t, host.BucketDir(bucket, sum)+"/paths", dir+"/x\n")
	}
	applytest.Holds(t, dir+"/x", "old")
}

func TestSELinuxContexts(t *testing.T) {
	root, dir := t.TempDir(), t.TempDir()
	defer func(root, attribute string) { selinux.Root, selinux.Attribute = root, attribute }(selinux.Root, selinux.Attribute)
	selinux.Root, selinux.Attribute = root, "user.selinux"
	if err := unix.Setxattr(dir, selinux.Attribute, []byte("u:r:t:s0"), 0); errors.Is(err, unix.ENOTSUP) {
		t.Skip("the temporary folder has no extended attributes")
	}
	applytest.Write(t, root+"/sys/fs/selinux/enforce", "1")
	applytest.Write(t, root+"/etc/selinux/config", "SELINUXTYPE=mine\n")
	contexts := root + "/etc/selinux/mine/contexts/files/file_contexts"
	applytest.Write(t, contexts, "/etc/exact system_u:object_r:exact_t:s0\n/etc(/.*)? system_u:object_r:etc_t:s0\n/etc/.* -d system_u:object_r:dir_t:s0\n")
	// The site's alias leads to the distribution's, and both apply.
	applytest.Write(t, contexts+".subs", dir+" /usr/local/etc\n")
	applytest.Write(t, contexts+".subs_dist", "/usr/local/etc /etc\n")
	applytest.Write(t, root+"/proc/mounts", "/dev/sda1 / ext4 rw 0 0\nfiler:/x "+dir+"/shared\\040disk nfs4 rw 0 0\n")
	applytest.Write(t, dir+"/shared disk/a", "")
	must(t, unix.Setxattr(dir+"/shared disk/a", selinux.Attribute, []byte("system_u:object_r:nfs_t:s0"), 0), os.Symlink("shared disk", dir+"/link"))
	applytest.Apply(t, plain, declare("file", dir+"/shared disk/a", "seltype", "etc_t"), declare("file", dir+"/link/a", "ensure", "file")).Want(t)
	applytest.Twice(t, plain, declare("file", dir+"/a", "ensure", "file"), declare("file", dir+"/exact", "ensure", "file"), declare("file", dir+"/d", "ensure", "directory"))
	applytest.Twice(t, plain, declare("file", "a", "path", dir+"/a", "selrange", "s0:c1")).Want(t, "success File[a]/selrange")
	for name, want := range map[string]string{"a": "etc_t s0:c1", "exact": "exact_t s0", "d": "dir_t s0"} {
		if got := fmt.Sprint(selinux.Current(dir + "/" + name)); got != "[system_u object_r "+want+"]" {
			t.Errorf("%s has context %s", name, got)
		}
	}
}
