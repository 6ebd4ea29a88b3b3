package demo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// watching is the host that has watch set.
const watching = "web2"

func (d *demo) mend(ctx context.Context) error {
	const page = watching + "/index.html"
	d.scene("4. A hand edit is undone")
	d.say("  %s has 'watch: true'. Someone writes over its page.", watching)
	managed := d.read(page)
	started := time.Now()
	if err := os.WriteFile(filepath.Join(d.dir, page), []byte("Closed for the day\n"), 0o644); err != nil {
		return err
	}
	if err := d.await(ctx, "the page to be mended", func() bool { return d.read(page) == managed }); err != nil {
		return err
	}
	d.show(fmt.Sprintf("%s, %.1f s later", page, time.Since(started).Seconds()), d.read(page))
	return nil
}
