package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

// tarball gives each regular member its name as content. One with a Size is cut short after its header.
func tarball(t *testing.T, members ...tar.Header) string {
	t.Helper()
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	for _, m := range members {
		content := ""
		if m.Mode = 0o755; m.Typeflag == 0 && m.Size == 0 {
			content, m.Size = m.Name, int64(len(m.Name))
		}
		m.Uid, m.Gid = os.Geteuid(), os.Getegid()
		err := w.WriteHeader(&m)
		if _, more := w.Write([]byte(content)); errors.Join(err, more) != nil {
			t.Fatal(err, more)
		}
	}
	_ = w.Close() // fails for a member that is cut short
	if err := compressed.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func zipped(t *testing.T, name string) string {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	f, err := w.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.Write([]byte(name)); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestDownloadIsCheckedAndUnpacked(t *testing.T) {
	content, dir := tarball(t, tar.Header{Name: "/app/run"}), t.TempDir()
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Header.Get("X-Token") != "" {
			t.Error("credentials followed a redirect to another server")
		}
		_, _ = w.Write([]byte(content))
	}))
	defer mirror.Close()
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "hunter2" || r.Header.Get("X-Token") != "t":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/sum":
			_, _ = fmt.Fprintf(w, "%x  app.tgz\n", sha256.Sum256([]byte(content)))
		default:
			http.Redirect(w, r, mirror.URL, http.StatusFound)
		}
	}))
	defer origin.Close()
	attributes := []any{
		"source", origin.URL + "/app.tgz", "checksum_type", "sha256", "username", "ann", "password", "hunter2", "headers", []string{"X-Token: t"},
		"extract", true, "extract_path", dir, "creates", dir + "/app/run",
	}
	applytest.Apply(t, applier.Options{}, applytest.Declare("archive", dir+"/app.tgz", append(attributes, "checksum", "abcdef")...)).Fails(t, "checksum mismatch")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("a bad download left %v", left)
	}
	r := applytest.Twice(t, applier.Options{}, applytest.Declare("archive", dir+"/app.tgz", append(attributes, "checksum_url", origin.URL+"/sum")...))
	applytest.Holds(t, dir+"/app/run", "/app/run")
	if strings.Contains(r.Log, "hunter2") {
		t.Errorf("the password shows:\n%s", r.Log)
	}
}

func TestZipIsUnpacked(t *testing.T) {
	dir := t.TempDir()
	applytest.Twice(t, applier.Options{}, applytest.Declare("archive", dir+"/a.zip",
		"source", applytest.Seed(t, zipped(t, "a/b")), "extract", true, "extract_path", dir, "creates", dir+"/a"))
	applytest.Holds(t, dir+"/a/b", "a/b")
}

func TestHostileArchiveWritesNothing(t *testing.T) {
	outside := t.TempDir()
	link := func(kind byte, to string) tar.Header { return tar.Header{Name: "link", Typeflag: kind, Linkname: to} }
	whole := tarball(t, tar.Header{Name: "first"})
	for name, c := range map[string][2]string{
		"parent.tgz":   {tarball(t, tar.Header{Name: "first"}, tar.Header{Name: "a/../../evil"}), "leads outside"},
		"parent.zip":   {zipped(t, "../evil"), "leads outside"},
		"symlink.tgz":  {tarball(t, link(tar.TypeSymlink, outside), tar.Header{Name: "link/evil"}), "leads outside"},
		"hardlink.tgz": {tarball(t, link(tar.TypeLink, "../evil")), "leads outside"},
		"planted.tgz":  {tarball(t, tar.Header{Name: "planted/evil"}), "Could not extract"},
		"device.tgz":   {tarball(t, tar.Header{Name: "first", Typeflag: tar.TypeBlock}), "is a device"},
		"bomb.tgz":     {tarball(t, tar.Header{Name: "first", Size: 1 << 40}), "expands to more than 1024 MiB"},
		"cut.tgz":      {whole[:len(whole)-4], "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.Symlink(outside, dir+"/planted"); err != nil {
				t.Fatal(err)
			}
			archive := applytest.Declare("archive", dir+"/"+name, "source", applytest.Seed(t, c[0]), "extract", true, "extract_path", dir)
			applytest.Apply(t, applier.Options{}, archive).Fails(t, c[1])
			for _, path := range []string{dir + "/first", dir + "/../evil", outside + "/evil"} {
				if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("%s was written", path)
				}
			}
		})
	}
}

func TestPathReachesACommandAsText(t *testing.T) {
	dir := t.TempDir()
	applytest.Twice(t, applier.Options{}, applytest.Declare("archive", dir+"/it's $(touch ran).bin",
		"source", applytest.Seed(t, "data"), "extract", true, "extract_path", dir, "extract_command", "cp %s copy", "creates", dir+"/copy"))
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestPasswordStaysOffTheDownloadersCommandLine(t *testing.T) {
	dir := t.TempDir()
	// This curl downloads its own arguments and then its settings.
	const curl = "#!/bin/sh\n{ echo \"$*\"; cat \"$2\"; } >\"$7\"\n"
	if err := os.WriteFile(dir+"/curl", []byte(curl), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	applytest.Twice(t, applier.Options{}, applytest.Declare("archive", dir+"/file",
		"source", "http://127.0.0.1:1/file", "download_options", "--ipv4", "username", "ann", "password", `hunter"2`))
	got, _ := os.ReadFile(dir + "/file")
	if args, settings, _ := strings.Cut(string(got), "\n"); strings.Contains(args, "hunter") || !strings.HasSuffix(args, "--ipv4") || settings != `user = "ann:hunter\"2"`+"\n" {
		t.Errorf("curl was given %q and the settings %q", args, settings)
	}
}
