package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/sys/strictyaml"
)

// Default returns the settings of a host with no file, variables or flags.
func Default() *Config {
	return &Config{
		Environment:     "production",
		StateDir:        defaultStateDir(),
		Basemodulepath:  "/etc/puppetlabs/code/modules:/opt/puppetlabs/puppet/modules:/etc/puppet/code/modules:/usr/share/puppet/modules",
		Vendormoduledir: "/opt/puppetlabs/puppet/vendor_modules:/usr/share/puppet/vendor_modules",
		Interval:        5 * time.Minute,
		Poll:            time.Minute,
		Reports:         200,
		Strict:          "error",
		StrictVariables: true,
		Git:             Git{Timeout: 30 * time.Second},
		Forge:           Forge{URL: "https://forgeapi.puppet.com"},
		Mesh:            Mesh{Wait: 15 * time.Second},
		Vault:           Vault{Timeout: 10 * time.Second, AppRole: AppRole{Mount: "approle"}, Cert: Cert{Mount: "cert"}},
	}
}

func defaultStateDir() string {
	if os.Geteuid() == 0 {
		return "/var/lib/pullet"
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "pullet")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local/state/pullet")
	}
	return "/var/lib/pullet"
}

// Load reads path, then PULLET_* variables, then flags, which map a dotted key to its text.
// An empty path means PULLET_CONFIG or else DefaultPath, which alone may be missing.
func Load(path string, flags map[string]string) (*Config, error) {
	c := Default()
	path = cmp.Or(path, os.Getenv("PULLET_CONFIG"))
	err := c.readFile(cmp.Or(path, DefaultPath))
	// An ordinary user on a managed host may still run check, compile and the like.
	if err != nil && (path != "" || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)) {
		return nil, err
	}
	for key, field := range strictyaml.Fields(c) {
		variable := "PULLET_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
		if text := os.Getenv(variable); text != "" {
			if err := strictyaml.Set(field, text); err != nil {
				return nil, fmt.Errorf("%s: %w", variable, err)
			}
		}
		if text, ok := flags[key]; ok {
			if err := strictyaml.Set(field, text); err != nil {
				return nil, fmt.Errorf("--%s: %w", key, err)
			}
		}
	}
	cwd, _ := os.Getwd()
	c.anchor(cwd)
	c.logInByIdentity()
	if c.wantsMesh() {
		c.EnableMesh()
	}
	return c, c.validate()
}

// wantsMesh also holds for a host that has been in a mesh, so that a lost file cannot
// turn its collections empty. It leaves when its state folder's mesh is removed.
func (c *Config) wantsMesh() bool {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	m := c.Mesh
	configured := m.Bind != "" || m.Advertise != "" || m.SecretFile != "" || len(m.Join) > 0 || m.Observer
	return configured || c.Path != "" && exists(c.defaultMeshSecret()) || exists(filepath.Join(c.StateDir, "mesh", "trust.json"))
}

// EnableMesh fills in the mesh's defaults. Load does so if the host wants one.
func (c *Config) EnableMesh() {
	c.Mesh.Bind = cmp.Or(c.Mesh.Bind, "0.0.0.0:7946")
	c.Mesh.SecretFile = cmp.Or(c.Mesh.SecretFile, c.defaultMeshSecret())
}

func (c *Config) defaultMeshSecret() string {
	return filepath.Join(filepath.Dir(cmp.Or(c.Path, DefaultPath)), "mesh.secret")
}

func (c *Config) readFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read the config: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, strictyaml.MaxSize+1))
	if err != nil {
		return fmt.Errorf("read the config: %w", err)
	}
	if c.Path, err = filepath.Abs(path); err != nil {
		return err
	}
	if err := strictyaml.Decode(path, data, c); err != nil {
		return err
	}
	c.anchor(filepath.Dir(c.Path))
	return nil
}

// anchor makes relative paths absolute, so that they do not depend on where a daemon was started.
func (c *Config) anchor(dir string) {
	abs := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	for key, field := range strictyaml.Fields(c) {
		if strings.HasSuffix(key, "_file") || slices.Contains([]string{"state_dir", "signers", "hiera_config"}, key) {
			field.SetString(abs(field.String()))
		}
	}
	for _, list := range []*string{&c.Basemodulepath, &c.Vendormoduledir} {
		dirs := filepath.SplitList(*list)
		for i := range dirs {
			dirs[i] = abs(dirs[i])
		}
		*list = strings.Join(dirs, ":")
	}
	for i := range c.Git.Repositories {
		own := &c.Git.Repositories[i]
		own.TokenFile, own.SSHKeyFile = abs(own.TokenFile), abs(own.SSHKeyFile)
	}
	if program, _, _ := strings.Cut(c.ExternalNodes, " "); strings.Contains(program, "/") {
		c.ExternalNodes = abs(program) + c.ExternalNodes[len(program):]
	}
	// As for git, a colon before any slash makes a URL or an scp-like address.
	if before, _, _ := strings.Cut(c.Repo, "/"); !strings.Contains(before, ":") {
		c.Repo = abs(c.Repo)
	}
}

func (c *Config) validate() error {
	var problems []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	check(slices.Contains([]string{"off", "warning", "error"}, c.Strict), "strict is %q, not off, warning or error", c.Strict)
	check(c.Environment != "", "environment is empty")
	check(c.StateDir != "", "state_dir is empty")
	check(c.Reports > 0, "reports must be at least 1")
	check(ValidCertname(c.Certname) || c.Certname == "", "certname %q may hold only lower-case letters, digits, '.', '-' and '_'", c.Certname)
	for _, name := range slices.Sorted(maps.Keys(c.Mounts)) {
		builtIn := slices.Contains([]string{"modules", "plugins", "pluginfacts", "scripts", "tasks"}, name)
		check(!builtIn, "mounts.%s is one of Puppet's own mount points, and cannot be moved", name)
		check(name != "" && !strings.Contains(name, "/"), "%q under mounts is not the name of a mount point", name)
		check(c.Mounts[name] != "", "mounts.%s names no folder", name)
	}
	const shortest = 100 * time.Millisecond
	check(c.Interval >= shortest, "interval must be at least %s", shortest)
	check(c.Poll >= shortest, "poll must be at least %s", shortest)
	check(c.Git.Timeout > 0 && c.Vault.Timeout > 0, "git.timeout and vault.timeout must be above zero")
	for _, own := range c.Git.Repositories {
		check(own.Remote != "", "each of git.repositories needs a remote")
	}
	_, badRelay := c.Git.NamedRelays()
	check(badRelay == nil, "%w", badRelay)
	check((c.Webhook.Address == "") == (c.Webhook.SecretFile == ""), "webhook needs both address and secret_file")
	v, logins := c.Vault, 0
	for _, set := range []bool{v.TokenFile != "", v.AppRole.RoleID != "", v.Cert.CertFile != "", v.Agent} {
		if set {
			logins++
		}
	}
	check(logins <= 1, "vault takes one of token_file, approle, cert and agent")
	check(logins == 0 || v.Address != "", "vault.address must say which Vault the credentials are for")
	check((v.AppRole.RoleID == "") == (v.AppRole.SecretIDFile == ""), "vault.approle needs both role_id and secret_id_file")
	for _, setting := range [][2]string{{"mesh.bind", c.Mesh.Bind}, {"metrics.address", c.Metrics.Address}, {"webhook.address", c.Webhook.Address}} {
		_, _, err := net.SplitHostPort(setting[1])
		check(err == nil || setting[1] == "", "%s is %q, not ADDRESS:PORT", setting[0], setting[1])
	}
	if err := c.checkIdentity(); err != nil {
		problems = append(problems, err)
	}
	if c.Notify.URL != "" { // it is not quoted, since such a URL is often a secret
		target, err := url.Parse(c.Notify.URL)
		check(err == nil && (target.Scheme == "http" || target.Scheme == "https") && target.Host != "", "notify.url is not an http or https URL")
	}
	if len(problems) > 0 {
		return fmt.Errorf("%s: %w", cmp.Or(c.Path, "settings"), errors.Join(problems...))
	}
	return nil
}

// ValidCertname reports whether name can name a host. It also names files, so it is kept plain.
func ValidCertname(name string) bool {
	return name != "" && len(name) <= 253 && name[0] != '.' && name[0] != '-' &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}
