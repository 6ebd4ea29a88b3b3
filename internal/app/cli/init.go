package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/install"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/internal/sys/strictyaml"
)

func init() { register(newInit) }

type initFlags struct{ fromAgent, timer, noStart, noService, force bool }

func newInit(a *app) *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init --repo URL [--join ADDR]",
		Short: "Set this host up to follow a control repo",
		Long: `Check that the repo can be read, write the config, and install and start the
systemd unit. With --no-start nothing is applied yet, so that you can look at
'pullet run --noop' first.

With --from-agent, the Puppet agent's certname, environment, certificate and
settings are carried over, and pullet starts in noop until 'pullet takeover'.`,
		GroupID: groupStart,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.init(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	settingFlags(cmd, "repo", "environment", "certname", "state_dir", "basemodulepath", "noop")
	flags.StringSlice("join", nil, "the `ADDR` of a host that is in the mesh")
	flags.Lookup("join").Annotations = map[string][]string{settingKey: {"mesh.join"}}
	for _, flag := range [][3]string{
		{"interval", "interval", "enforce at least once in this `TIME` (default 5m)"},
		{"signers", "signers", "take only commits signed by a key in this `FILE`"},
		{"token-file", "git.token_file", "the `FILE` with a token for an HTTPS repo"},
		{"ca-file", "git.ca_file", "the `FILE` with the git server's private CA"},
		{"ssh-key-file", "git.ssh_key_file", "the `FILE` with the key for an SSH repo"},
		{"known-hosts-file", "git.known_hosts_file", "the `FILE` with the git server's host key"},
		{"relays", "git.relays", "take git's word from these hosts: `NAME=KEY`, separated by commas"},
		{"cert-file", "identity.cert_file", "the `FILE` with this host's certificate"},
		{"key-file", "identity.key_file", "the `FILE` with that certificate's key"},
		{"cert-ca-file", "identity.ca_file", "the `FILE` with that certificate's CA"},
		{"trusted-extensions", "trusted_extensions", "for a host with no certificate: `NAME=VALUE`, separated by commas"},
		{"vault-address", "vault.address", "Vault's `URL`; with no other log-in, this host's certificate is used"},
		{"vault-namespace", "vault.namespace", "Vault's `NAMESPACE`"},
		{"vault-ca-file", "vault.ca_file", "the `FILE` with Vault's private CA"},
		{"vault-token-file", "vault.token_file", "log in to Vault with the token in `FILE`"},
		{"vault-role-id", "vault.approle.role_id", "log in to Vault by the AppRole with this `ID`"},
		{"vault-secret-id-file", "vault.approle.secret_id_file", "the `FILE` with that AppRole's secret id"},
		{"vault-approle-mount", "vault.approle.mount", "the `PATH` of Vault's AppRole method (default approle)"},
		{"vault-cert-role", "vault.cert.role", "the `ROLE` for a log-in by certificate"},
		{"vault-cert-mount", "vault.cert.mount", "the `PATH` of Vault's certificate method (default cert)"},
	} {
		flags.String(flag[0], "", flag[2])
		flags.Lookup(flag[0]).Annotations = map[string][]string{settingKey: {flag[1]}}
	}
	for _, flag := range [][3]string{
		{"vault-wrapped", "vault.approle.wrapped", "the secret id is response-wrapped"},
		{"vault-agent", "vault.agent", "Vault's address is that of a Vault Agent, which logs in by itself"},
	} {
		flags.Bool(flag[0], false, flag[2])
		flags.Lookup(flag[0]).Annotations = map[string][]string{settingKey: {flag[1]}}
	}
	flags.BoolVar(&f.fromAgent, "from-agent", false, "carry over the Puppet agent's identity and settings, and start in noop")
	flags.BoolVar(&f.timer, "timer", false, "install a timer, not a daemon")
	flags.BoolVar(&f.noStart, "no-start", false, "install the unit, but leave it off")
	flags.BoolVar(&f.noService, "no-service", false, "write only the config")
	flags.BoolVar(&f.force, "force", false, "replace a config that is there, keeping it as FILE.old")
	return cmd
}

func (a *app) init(ctx context.Context, f initFlags) error {
	path, err := filepath.Abs(cmp.Or(a.configPath, os.Getenv("PULLET_CONFIG"), config.DefaultPath))
	if err != nil {
		return err
	}
	given := a.settings()
	var inherited *inheritance
	if f.fromAgent {
		inherited, err = inherit(given, filepath.Dir(path))
		if err != nil {
			return err
		}
	}
	c, err := config.Load(os.DevNull, given)
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), os.DevNull+": "))
	} else if c.Repo == "" {
		return errors.New("say which control repo to follow, with --repo URL")
	}
	c.Certname = run.NewHost(c, nil, nil).Certname
	text, err := configText(c, append(slices.Collect(maps.Keys(given)), "repo", "environment", "certname"))
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	replacing := err == nil && !bytes.Equal(old, text)
	if replacing && !f.force {
		return fmt.Errorf("%s already holds other settings: edit it, or replace it with --force", path)
	}
	if !f.noService {
		if err := install.Check(); err != nil {
			return fmt.Errorf("%w; --no-service writes only the config", err)
		}
	}

	source, tip, err := reachRepo(ctx, c)
	switch {
	case err == nil:
		a.printf("Reached %s: %s is at %s.\n", source, tip.Branch, shortCommit(tip.Commit))
	case source == nil && len(c.Git.Relays) > 0:
		a.printf("This host will take its code from its peers alone: %v\n", err)
	default:
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if inherited != nil {
		if err := inherited.copyFiles(); err != nil {
			return err
		}
	}
	if replacing {
		if err := atomicfile.Write(path+".old", old, 0o600); err != nil {
			return err
		}
	}
	if err := atomicfile.Write(path, text, 0o600); err != nil { // the URL may hold a token
		return err
	}
	a.printf("Wrote %s for %s.\n", path, c.Certname)
	if c, err = config.Load(path, nil); err != nil {
		return err
	}
	// A pause must be in place before the unit starts.
	if inherited == nil {
		a.warnOfAgent(c)
	} else if err := a.finishInheriting(ctx, inherited, c); err != nil {
		return err
	}
	unit := ""
	if !f.noService {
		service := install.Service{Config: path, Timer: f.timer, Interval: c.Interval, Start: !f.noStart}
		if unit, err = service.Install(ctx, a.printf); err != nil {
			return err
		}
	}
	a.printNextSteps(c, f, unit)
	return nil
}

func reachRepo(ctx context.Context, c *config.Config) (*gitsync.Source, gitsync.Revision, error) {
	source, err := gitsync.Open(gitsync.Options{Repo: c.Repo, Git: c.Git})
	if err != nil {
		return nil, gitsync.Revision{}, err
	}
	heads, err := source.Heads(ctx)
	if err != nil {
		return nil, gitsync.Revision{}, err
	}
	tip, err := heads.Find(c.Environment)
	if err != nil {
		err = fmt.Errorf("%w; choose a branch with --environment", err)
	}
	return source, tip, err
}

// configText writes the named settings as YAML.
func configText(c *config.Config, keys []string) ([]byte, error) {
	fields, top := strictyaml.Fields(c), map[string]any{}
	for _, key := range keys {
		path := strings.Split(key, ".")
		section := top
		for _, name := range path[:len(path)-1] {
			if section[name] == nil {
				section[name] = map[string]any{}
			}
			section = section[name].(map[string]any)
		}
		section[path[len(path)-1]] = fields[key].Interface()
	}
	text := bytes.NewBufferString("# pullet's settings for this host. 'systemctl reload pullet' takes in a change.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(top), encoder.Close())
	return text.Bytes(), err
}

func (a *app) printNextSteps(c *config.Config, f initFlags, unit string) {
	a.printf("\nNext:\n")
	step := func(command, why string) { a.printf("  %-38s %s\n", command, why) }
	if _, err := os.Stat(c.Mesh.SecretFile); c.Mesh.Enabled() && err != nil {
		a.printf("  Copy %s here from a host in the mesh, with mode 0600.\n", c.Mesh.SecretFile)
	}
	switch {
	case f.noService:
		step("pullet run --noop", "see what would change")
		step("pullet daemon", "keep this host converged")
	case f.noStart:
		step("pullet run --noop", "see what would change")
		step("systemctl enable --now "+unit, "keep this host converged")
	default:
		step("pullet status", "see how the first run went")
		step("journalctl -fu "+strings.TrimSuffix(strings.TrimSuffix(unit, ".service"), ".timer"), "watch it")
	}
	if f.fromAgent {
		step("pullet takeover", "stop the agent, and leave noop")
	}
	if !f.timer && !c.Watch {
		step("add 'watch: true' to the config", "undo hand edits within a second")
	}
	if !c.Mesh.Enabled() {
		step("pullet mesh init", "on the first host, to share exports")
	}
}
