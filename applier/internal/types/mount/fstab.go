package mount

import (
	"fmt"
	"os"
	"strings"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/puppet/pcore"
)

var (
	format  = &entries.Format{Prompt: true, Default: "/etc/fstab", Mode: 0o600, Parse: entries.EachLine(parse), Render: render}
	columns = [...]string{"device", "name", "fstype", "options", "dump", "pass"}
)

// point is a mount point without its trailing slashes.
func point(path string) string {
	if trimmed := strings.TrimRight(path, "/"); trimmed != "" || path == "" {
		return trimmed
	}
	return "/"
}

func parse(line string) (entries.Record, bool) {
	fields := entries.Fields(line)
	if len(fields) < 2 {
		return entries.Record{}, false
	}
	if last := len(columns) - 1; len(fields) > last {
		fields = append(fields[:last], strings.Join(fields[last:], "\t")) // a comment may follow
	}
	fields[0], fields[1] = strings.ReplaceAll(fields[0], `\040`, " "), point(strings.ReplaceAll(fields[1], `\040`, " "))
	r := entries.Record{Key: fields[1], Attrs: entries.Attrs{}}
	for i, name := range columns {
		if i < len(fields) {
			r.Attrs[name] = pcore.String(fields[i])
		}
	}
	if len(fields) == 2 {
		r.Text = line // too short to write back
	}
	return r, true
}

func render(r entries.Record) (string, error) {
	if err := r.Attrs.Require("device", "fstype"); err != nil {
		return "", fmt.Errorf("Mount[%s]: %w", r.Key, err)
	}
	fields := make([]string, len(columns))
	for i, name := range columns {
		fields[i] = strings.ReplaceAll(r.Attrs.Text(name, ""), " ", `\040`)
	}
	// An empty column would shift the later ones.
	if fields[4] == "" && fields[5] != "" {
		fields[4] = "0"
	}
	if fields[3] == "" && fields[4] != "" {
		fields[3] = "defaults"
	}
	return strings.Join(fields, "\t"), nil
}

// mounted lists the mount points in use, in the kernel's order.
func mounted(h *host.Host) ([]string, error) {
	type key struct{}
	return host.Cached(h, key{}, func() (points []string, err error) {
		table, err := os.ReadFile("/proc/self/mounts")
		unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
		for line := range strings.Lines(string(table)) {
			if fields := entries.Fields(line); len(fields) > 1 {
				points = append(points, unescape.Replace(fields[1]))
			}
		}
		return points, err
	})
}
