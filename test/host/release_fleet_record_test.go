//go:build lab && trial

package host

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/identity/ca"
	"example.com/pullet/internal/identity/identitytest"
)

var recordFleet = flag.String("record", "", "add testdata/releases/`NAME`-fleet from this tree")

// TestRecordFleetState makes what checkFleetState opens, with a real daemon, a host with a timer, and Vault.
func TestRecordFleetState(t *testing.T) {
	c := newCluster(t, 2)
	db1, db2 := c.members[0], c.members[1]
	listener, err := net.Listen("tcp", storedGit)
	c.check(err)
	server := &http.Server{Handler: gittest.HTTP(t, filepath.Dir(c.repo.Dir))}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	defer server.Close()
	c.url = "http://" + storedGit + "/control"

	authority := identitytest.NewCA(t, "Fleet CA")
	rules := "mesh: { ca: ca.pem }\ngit: { relays: [db1] }\n" +
		"rollout: { rollback: true, waves: [{ name: canary, hosts: db1, soak: 1h }] }\n" + turnPolicy(everyDB, healthOfTurn)
	c.withModule(moduleWith("one"))
	first := c.commit("1", "Puppetfile", c.puppetfile(), "pullet.yaml", rules, "ca.pem", string(authority.Read(ca.BundleFile)))
	for i, h := range c.members {
		files := authority.Issue(c.name(h), "db", time.Now())
		h.write("config.yaml", storedConfig(c.name(h), fmt.Sprint("127.0.0.1:", 3+i), h.read("vault"), identitySettings(files)))
	}
	db1.pullet("mesh init", 0)
	db2.write("mesh.secret", db1.read("mesh.secret"))
	running := db1.daemon()
	db1.becomes("ok", first)
	db2.pullet("run", 2)

	t.Log("a release is rolled back, the next is promoted, and db1 then stays sick with a place that db2 waits for")
	c.site(fmt.Sprintf(database, "1") + `exec { '/bin/false': }`)
	db1.pullet("run", 12, "Going back")
	second := c.commit("2")
	db1.pullet("run", 2)
	db1.pullet("rollout promote --reason stored", 0)
	if !eventually(func() bool { return strings.Contains(db1.read("state/state.json"), `"passed": true`) }) {
		t.Fatal(db1.read("state/state.json"))
	}
	db1.write("sick", "not in sync")
	db1.write("conf", "edited")
	db1.pullet("run", 10, "keeps its place")
	db2.pullet("run", 10, "held by db1")
	db1.pullet("turns", 0, "1 of 1 taken, 1 waiting")
	db1.pullet("fleet pause --hosts db1 --reason failover", 0)
	db1.becomes("paused", second)
	db1.stop(running)
	c.check(server.Close())

	dir := t.TempDir()
	if *recordFleet != "" {
		dir = filepath.Join("testdata", "releases", *recordFleet+"-fleet")
	}
	c.check(errors.Join(os.Remove(db1.path("state/mesh/operator.key")), os.Remove(db1.path("state/vault.json"))))
	db1.write("recorded", time.Now().UTC().Format(time.RFC3339))
	db1.copyPlainFiles(dir, "state", "mesh.secret", "recorded")
	t.Run("opened", func(t *testing.T) { checkFleetState(t, dir) })
}

// copyPlainFiles leaves out links, sockets and locks, which git or a Go module cannot hold and pullet makes again.
func (h *host) copyPlainFiles(to string, names ...string) {
	for _, name := range names {
		h.check(fs.WalkDir(os.DirFS(h.dir), name, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || strings.HasSuffix(path, "lock") {
				return err
			}
			h.check(os.MkdirAll(filepath.Dir(filepath.Join(to, path)), 0o755))
			return os.WriteFile(filepath.Join(to, path), []byte(h.read(path)), 0o644)
		}))
	}
}
