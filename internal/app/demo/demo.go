// Package demo shows pullet at work: three real daemons on loopback, in a temporary folder.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/pullet/internal/logging"
)

// demo is the fleet, and where its story is told.
type demo struct {
	out   io.Writer
	style logging.Style
	dir   string

	repo     *repo
	hosts    []*host
	vault    *vault // nil where there is no vault program
	password string
	showDiff bool
	running  []*process
}

// Run tells the story, and removes all that it made.
func Run(ctx context.Context, out io.Writer, style logging.Style) (err error) {
	d := &demo{out: out, style: style, password: rand.Text()}
	if d.dir, err = os.MkdirTemp("", "pullet-demo-"); err != nil {
		return err
	}
	started := time.Now()
	for _, scene := range []func(context.Context) error{d.start, d.pool, d.secret, d.spread, d.mend, d.canary, d.survive} {
		if err = scene(ctx); err != nil {
			break
		}
	}
	stop(d.running)
	if err = errors.Join(err, os.RemoveAll(d.dir)); err == nil {
		d.say("\nDone in %.0f s. The daemons are stopped and their folder is gone.", time.Since(started).Seconds())
		d.say("For a real fleet, see docs/first-fleet.md.")
	}
	return err
}

func (d *demo) say(format string, args ...any) { _, _ = fmt.Fprintf(d.out, format+"\n", args...) }

func (d *demo) scene(title string) { d.say("\n%s", d.style.Bold(title)) }

func (d *demo) show(title, text string) {
	d.say("  %s", d.style.Cyan(title))
	for line := range strings.Lines(strings.ReplaceAll(text, d.dir+"/", "")) {
		d.say("    %s", strings.TrimRight(line, " \n"))
	}
}

func (d *demo) read(path string) string {
	data, _ := os.ReadFile(filepath.Join(d.dir, path)) // it may not be there yet
	return string(data)
}

// await waits for something to come true, and if it does not, says what the daemons logged.
func (d *demo) await(ctx context.Context, what string, done func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 90*time.Second, errors.New("it took too long"))
	defer cancel()
	for !done() {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			logs := ""
			for _, h := range d.hosts {
				log := d.read(h.name + ".log")
				logs += "\n\n" + h.name + ":\n" + log[max(0, len(log)-1500):]
			}
			return fmt.Errorf("waiting for %s: %w%s", what, context.Cause(ctx), logs)
		}
	}
	return nil
}

func (d *demo) awaitAll(ctx context.Context, state, commit string) error {
	return d.await(ctx, "every host to be "+state, func() bool {
		for _, h := range d.hosts {
			if s := h.status(ctx); s.State != state || s.WantedCommit != commit {
				return false
			}
		}
		return true
	})
}

func (d *demo) start(ctx context.Context) (err error) {
	d.say("Starting web1, web2 and lb1: three daemons on loopback, with no server.")
	d.say("They manage only files under %s.", d.dir)
	if d.repo, err = newRepo(filepath.Join(d.dir, "control-repo")); err != nil {
		return err
	}
	if err := d.startVault(ctx); err != nil {
		return err
	}
	if err := d.startHosts(ctx, "web1", "web2", "lb1"); err != nil {
		return err
	}
	return d.awaitAll(ctx, "ok", d.repo.head)
}

func (d *demo) pool(ctx context.Context) error {
	d.scene("1. A load balancer learns its members")
	d.say("  Each web host exports itself, and lb1 collects them by gossip.")
	pool := func() string { return d.read("lb1/pool/web1.cfg") + d.read("lb1/pool/web2.cfg") }
	if err := d.await(ctx, "the pool", func() bool { return strings.Count(pool(), "\n") == 2 }); err != nil {
		return err
	}
	d.show("lb1/pool/*.cfg", pool())
	return nil
}

func (d *demo) secret(ctx context.Context) error {
	d.scene("2. A Deferred value is resolved while the catalog is applied")
	if d.vault != nil {
		d.say("  The password comes from a dev Vault that this demo started for itself.")
	} else {
		d.say("  No vault program on PATH would start, so the password comes from a local file.")
	}
	if !strings.Contains(d.read("web1/shop.conf"), d.password) {
		return errors.New("web1/shop.conf lacks the password")
	}
	d.show("web1/shop.conf", d.read("web1/shop.conf"))
	report, err := d.hosts[0].command(ctx, "report", "1")
	if err != nil {
		return err
	}
	if strings.Contains(report+d.read("web1.log"), d.password) {
		return errors.New("the password leaked into web1's report or log")
	}
	d.say("  It is in neither web1's log nor its report.")
	return nil
}

func (d *demo) spread(ctx context.Context) error {
	d.scene("3. A commit spreads")
	if err := d.repo.commit("Greet differently", "data/common.yaml", "web::greeting: Good morning\n"); err != nil {
		return err
	}
	d.say("  Commit %.8s changes the greeting. Only web1 is told; it hints the others.", d.repo.head)
	started := time.Now()
	if _, err := d.hosts[0].command(ctx, "run"); err != nil {
		return err
	}
	if err := d.awaitAll(ctx, "ok", d.repo.head); err != nil {
		return err
	}
	d.show(fmt.Sprintf("web2/index.html, %.1f s later", time.Since(started).Seconds()), d.read("web2/index.html"))
	return nil
}

func (d *demo) survive(ctx context.Context) error {
	d.scene("6. A broken commit is survived")
	mistake := d.read("control-repo/manifests/site.pp") + "\nnotify { 'oops': }\nnotify { 'oops': }\n"
	if err := d.repo.commit("Declare a resource twice", "manifests/site.pp", mistake); err != nil {
		return err
	}
	d.say("  Commit %.8s declares a resource twice, and someone deletes web1's page.", d.repo.head)
	if err := os.Remove(filepath.Join(d.dir, "web1/index.html")); err != nil {
		return err
	}
	if _, err := d.hosts[0].command(ctx, "run"); err != nil {
		return err
	}
	if err := d.awaitAll(ctx, "stale", d.repo.head); err != nil {
		return err
	}
	if d.read("web1/index.html") == "" {
		return errors.New("web1's page was not put back")
	}
	d.show("web1/index.html, put back from the last good commit", d.read("web1/index.html"))
	lb := d.hosts[2]
	err := d.await(ctx, "lb1 to hear of it", func() bool {
		fleet, _ := lb.command(ctx, "fleet", "--json")
		return strings.Count(fleet, `"state": "stale"`) == len(d.hosts)
	})
	if err != nil {
		return err
	}
	fleet, err := lb.command(ctx, "fleet")
	d.show("$ pullet fleet", fleet)
	return err
}
