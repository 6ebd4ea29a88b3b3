package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// canary shows a release that compiles and applies, and is stopped by its health check.
func (d *demo) canary(ctx context.Context) error {
	d.scene("5. A bad release is stopped at its canary")
	policy := fmt.Sprintf(`rollout:
  grace: 1s
  rollback: true
  waves:
    - name: canary
      hosts: [web1.example.test]
      soak: 10m
      health: grep -q '^[A-Z]' '%s/web1/index.html'
`, strings.ReplaceAll(d.dir, "'", `'\''`))
	if err := os.WriteFile(filepath.Join(d.repo.dir, "pullet.yaml"), []byte(policy), 0o644); err != nil {
		return err
	}
	d.show("pullet.yaml", policy)
	good := d.read("control-repo/data/common.yaml")
	if err := d.repo.commit("Lose the greeting", "data/common.yaml", "web::greeting: '???'\n"); err != nil {
		return err
	}
	d.say("  Commit %.8s compiles and applies, but spoils the page.", d.repo.head)
	web1, lb := d.hosts[0], d.hosts[2]
	if _, err := web1.command(ctx, "run"); err != nil {
		return err
	}
	var shown string
	err := d.await(ctx, "web1 to go back", func() bool {
		shown, _ = lb.command(ctx, "rollout")
		wentBack := strings.Contains(web1.status(ctx).Error, "rolled back") && !strings.Contains(d.read("web1/index.html"), "???")
		return wentBack && strings.Contains(shown, fmt.Sprintf("%.8s: failed", d.repo.head))
	})
	if err != nil {
		return err
	}
	if strings.Contains(d.read("web2/index.html"), "???") {
		return errors.New("the bad release reached web2")
	}
	d.show("$ pullet rollout", shown)
	d.show("web1/index.html, after it went back by itself", d.read("web1/index.html"))

	if err := os.Remove(filepath.Join(d.repo.dir, "pullet.yaml")); err != nil {
		return err
	}
	if err := d.repo.commit("Revert", "data/common.yaml", good); err != nil {
		return err
	}
	d.say("  web2 never had it. Commit %.8s reverts it, and all are ok again.", d.repo.head)
	if _, err := web1.command(ctx, "run"); err != nil {
		return err
	}
	return d.awaitAll(ctx, "ok", d.repo.head)
}
