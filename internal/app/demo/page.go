package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/logging"
)

// ServePage gives a larger fleet some history, and serves its page until ctx ends. listen may be empty.
func ServePage(ctx context.Context, out io.Writer, style logging.Style, listen string) (err error) {
	d := &demo{out: out, style: style, password: rand.Text(), showDiff: true}
	d.dir, err = os.MkdirTemp("", "pullet-demo-")
	if err != nil {
		return err
	}
	serve := func(ctx context.Context) error { return d.servePage(ctx, listen) }
	for _, step := range []func(context.Context) error{d.startShop, d.makeHistory, serve} {
		err = step(ctx)
		if err != nil {
			break
		}
	}
	if ctx.Err() != nil {
		err = nil // that is how it is meant to end
	}
	stop(d.running)
	err = errors.Join(err, os.RemoveAll(d.dir))
	if err == nil {
		d.say("\nThe daemons are stopped and their folder is gone.")
	}
	return err
}

const databaseNodes = `
node /^db\d+\./ {
  file { 'db.conf':
    path    => "${::root}/db.conf",
    content => "listen = 127.0.0.1\nport = 5432\nmax_connections = %d\nshared_buffers = 256MB\n",
  }
  ~> exec { 'reload the database':
    command     => '/bin/sh -c true',
    refreshonly => true,
  }

  exec { 'check the replica':
    command => "/bin/sh -c 'echo replica is 912 s behind its primary; exit 1'",
    onlyif  => "/bin/sh -c 'test -e ${::root}/lagging'",
  }
}
`

const waves = `rollout:
  waves:
    - { name: canary, hosts: ['web1.*'], soak: %s }
    - { name: web, hosts: ['web*'], soak: %s }
`

func (d *demo) startShop(ctx context.Context) (err error) {
	names := []string{"web1", "web2", "web3", "web4", "lb1", "db1", "db2"}
	d.say("Starting %s: daemons on loopback, with no server.", strings.Join(names, ", "))
	d.say("They manage only files under %s.", d.dir)
	d.repo, err = newRepo(filepath.Join(d.dir, "control-repo"))
	if err != nil {
		return err
	}
	site := d.read("control-repo/manifests/site.pp") + fmt.Sprintf(databaseNodes, 100)
	if err := d.repo.commit("Add the databases", "manifests/site.pp", site); err != nil {
		return err
	}
	if err := d.startVault(ctx); err != nil {
		return err
	}
	if err := d.startHosts(ctx, names...); err != nil {
		return err
	}
	return d.awaitAll(ctx, "ok", d.repo.head)
}

// makeHistory leaves commits, drift, an order and a failure for the page to show.
func (d *demo) makeHistory(ctx context.Context) error {
	d.say("Giving them a past: commits, a hand edit, a pause and a failure.")
	site := strings.Replace(d.read("control-repo/manifests/site.pp"), "max_connections = 100", "max_connections = 400", 1)
	for _, step := range []func() error{
		func() error { return d.push(ctx, "Allow more connections", "manifests/site.pp", site) },
		func() error {
			return d.push(ctx, "Greet differently", "data/common.yaml", "web::greeting: Good morning\n")
		},
		func() error { return d.tamper(ctx, "web3", "index.html", "Back in five minutes\n") },
		func() error { return d.tamper(ctx, "db2", "lagging", "") },
		func() error {
			_, err := d.hosts[0].command(ctx, "fleet", "pause", "--hosts", "db1.*", "--reason", "replacing a disk", "--for", "2h")
			return err
		},
		func() error { return d.beginRollout(ctx) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// push commits one file, and waits until every host has applied that.
func (d *demo) push(ctx context.Context, message, name, content string) error {
	if err := d.repo.commit(message, name, content); err != nil {
		return err
	}
	if _, err := d.hosts[0].command(ctx, "run"); err != nil {
		return err
	}
	return d.awaitAll(ctx, "ok", d.repo.head)
}

// tamper writes a file on a host by hand, and has the host run.
func (d *demo) tamper(ctx context.Context, name, file, content string) error {
	if err := os.WriteFile(filepath.Join(d.dir, name, file), []byte(content), 0o644); err != nil {
		return err
	}
	i := slices.IndexFunc(d.hosts, func(h *host) bool { return h.name == name })
	_, err := d.hosts[i].command(ctx, "run")
	return err
}

// beginRollout starts one that goes on while the page is open.
func (d *demo) beginRollout(ctx context.Context) error {
	if err := d.repo.commit("Roll out in waves", "pullet.yaml", fmt.Sprintf(waves, "20s", "10m")); err != nil {
		return err
	}
	if err := d.repo.commit("Announce the winter sale", "data/common.yaml", "web::greeting: The winter sale is on\n"); err != nil {
		return err
	}
	_, err := d.hosts[0].command(ctx, "run")
	return err
}

func (d *demo) servePage(ctx context.Context, listen string) error {
	first := d.hosts[0]
	server, err := d.launch("page", first.pullet("ui", "--listen", listen))
	if err != nil {
		return err
	}
	ended := func() bool {
		select {
		case <-server.ended:
			return true
		default:
			return false
		}
	}
	if err := d.await(ctx, "the page", func() bool { return ended() || strings.HasSuffix(d.read("page.log"), "\n") }); err != nil {
		return err
	}
	select {
	case <-server.ended:
	case <-time.After(100 * time.Millisecond):
		d.say("\n%s", strings.TrimSpace(d.read("page.log")))
		d.say("\nMeanwhile, commands work too:\n  %s fleet changes --config %s", first.self, filepath.Join(d.dir, first.name+".yaml"))
	}
	// A hand edit now and then keeps the page moving.
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-server.ended:
			return fmt.Errorf("the page stopped: %s", strings.TrimSpace(d.read("page.log")))
		case <-time.After(2 * time.Minute):
			_ = d.tamper(ctx, "web4", "index.html", "Closed for lunch\n") // the user may have paused it
		}
	}
}
