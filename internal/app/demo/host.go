package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/sys/freeport"
)

// host is one daemon, with its own config, state and folder.
type host struct {
	demo       *demo
	name, self string
}

func (d *demo) startHosts(ctx context.Context, names ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	seed := ""
	for _, name := range names {
		h := &host{demo: d, name: name, self: self}
		address, err := freeport.Address()
		if err != nil {
			return err
		}
		first := seed == ""
		if first {
			seed = address
		}
		if err := errors.Join(os.Mkdir(filepath.Join(d.dir, name), 0o755), h.configure(address, seed)); err != nil {
			return err
		}
		if first {
			if _, err := h.command(ctx, "mesh", "init"); err != nil {
				return err
			}
		}
		if _, err := d.launch(name, h.pullet("daemon")); err != nil {
			return err
		}
		d.hosts = append(d.hosts, h)
	}
	return nil
}

// configure writes the host's config. Its paths are relative to the demo's folder, where the file lies.
func (h *host) configure(address, seed string) error {
	text := fmt.Sprintf(`repo: control-repo
certname: %[1]s.example.test
state_dir: %[1]s.state
basemodulepath: none
poll: 20s
mesh: { bind: %[2]q, join: [%[3]q], secret_file: mesh.secret }
`, h.name, address, seed)
	if h.name == watching {
		text += "watch: true\n"
	}
	text += fmt.Sprintf("show_diff: %t\n", h.demo.showDiff)
	if v := h.demo.vault; v != nil {
		text += fmt.Sprintf("vault: { address: %q, token_file: vault.token }\n", v.address)
	}
	return os.WriteFile(filepath.Join(h.demo.dir, h.name+".yaml"), []byte(text), 0o600)
}

func (h *host) pullet(args ...string) *exec.Cmd {
	d := h.demo
	cmd := d.command(h.self, append(args, "--config", h.name+".yaml", fmt.Sprintf("--color=%t", d.style && args[0] == "fleet"))...)
	vault := "no"
	if d.vault != nil {
		vault = "yes"
	}
	cmd.Env = append(cmd.Env, "FACTER_demo_dir="+d.dir, "FACTER_demo_vault="+vault, "COLUMNS=76")
	return cmd
}

// command runs pullet on the host. Only exit code 1 is a failure: `run` has others for changed and stale.
func (h *host) command(ctx context.Context, args ...string) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	cmd := h.pullet(args...)
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() <= 1 {
		return "", fmt.Errorf("pullet %s on %s: %w\n%s", strings.Join(args, " "), h.name, err, out)
	}
	return string(out), nil
}

// status is empty until the host can tell.
func (h *host) status(ctx context.Context) (s daemon.Status) {
	if out, err := h.command(ctx, "status", "--json"); err == nil {
		_ = json.Unmarshal([]byte(out), &s)
	}
	return s
}
