// Package secrets gives manifests their secrets: vault_lookup::lookup, and the
// Hiera backends hiera_vault and eyaml_lookup_key.
package secrets

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/secrets/internal/vault"
)

// Options are a host's settings.
type Options struct {
	Vault    config.Vault
	StateDir string        // "" keeps tokens and leases in memory only
	Interval time.Duration // the longest time between runs
	Log      diag.Log
	Mask     *mask.Set // learns each token and secret
}

// Store is a host's access to its secrets. It is safe for concurrent use.
type Store struct {
	options Options
	keeper  *vault.Keeper
	keys    sync.Map // eyaml's private keys, by their text
}

// New touches neither the disk nor the network.
func New(o Options) *Store { return &Store{options: o, keeper: vault.NewKeeper(keeperOptions(o))} }

// Reconfigure gives the store new settings for the same state folder, so that a catalog which
// asks it for Deferred values can outlive the old ones. Call it only between runs.
func (s *Store) Reconfigure(o Options) {
	s.options = o
	s.keeper.Reconfigure(keeperOptions(o))
}

func keeperOptions(o Options) vault.Options {
	file := ""
	if o.StateDir != "" {
		file = filepath.Join(o.StateDir, "vault.json")
	}
	return vault.Options{File: file, Interval: o.Interval, Timeout: o.Vault.Timeout, Log: o.Log, Mask: o.Mask}
}

// EndRun renews the leases that the run did not, and forgets what it read, so that the next sees a rotated
// secret. It returns when a lease next needs a run to renew or replace it, or zero.
func (s *Store) EndRun(ctx context.Context) time.Time {
	defer s.keeper.Reset()
	s.keys.Clear()
	return s.keeper.Maintain(ctx)
}

// hieraContext is what the compiler gives a Hiera backend.
type hieraContext = interface {
	Context() context.Context
	Data() (*pcore.Hash, error)
	Interpolate(v pcore.Value) (pcore.Value, error)
	Secret(text string)
	Explain(text string)
}

// address gives the server to ask: the one that the code names, or else the host's.
func (s *Store) address(named string) string {
	return strings.TrimRight(cmp.Or(named, s.options.Vault.Address, os.Getenv("VAULT_ADDR")), "/")
}

// trusts reports whether an address is the one that the host's credentials may go to.
func (s *Store) trusts(address string) bool {
	plain := func(a string) string {
		a = strings.ToLower(a)
		if strings.HasPrefix(a, "https://") {
			return strings.TrimSuffix(a, ":443")
		}
		return a
	}
	return plain(address) == plain(s.address(""))
}

// hostLogin gives the log-in of the host's config, if address is the Vault named there.
func (s *Store) hostLogin(address string) (vault.Login, error) {
	v := s.options.Vault
	if v.Address == "" || !s.trusts(address) {
		return vault.Login{}, fmt.Errorf("the host's credentials go only to the vault.address of its config, and that is not %s", address)
	}
	login := vault.Login{Address: s.address(""), Namespace: v.Namespace, CAFile: v.CAFile}
	switch {
	case v.TokenFile != "":
		login.Method, login.SecretFile = vault.Token, v.TokenFile
	case v.AppRole.RoleID != "":
		login.Method, login.Mount, login.Role = vault.AppRole, "auth/"+v.AppRole.Mount, v.AppRole.RoleID
		login.SecretFile, login.Wrapped = v.AppRole.SecretIDFile, v.AppRole.Wrapped
	case v.Cert.CertFile != "":
		login.Method, login.Mount, login.Role = vault.Cert, "auth/"+v.Cert.Mount, v.Cert.Role
		login.CertFile, login.KeyFile = v.Cert.CertFile, cmp.Or(v.Cert.KeyFile, v.Cert.CertFile)
	case v.Agent:
		login.Method = vault.Agent
	default:
		return login, fmt.Errorf("the config gives no way to log in to %s: set vault.token_file, vault.approle, vault.cert or vault.agent", address)
	}
	return login, nil
}

func (s *Store) read(ctx context.Context, login vault.Login, namespace, path string) (pcore.Value, error) {
	secret, err := s.keeper.Read(ctx, login, namespace, path)
	if err != nil {
		return nil, err
	}
	v, err := pcore.ParseJSON(secret)
	if err != nil {
		return nil, fmt.Errorf("Vault secret %s cannot be read as data", path) // err may quote it
	}
	return v, nil
}

// eachString visits the strings that are values in v.
func eachString(v pcore.Value, visit func(string)) {
	switch v := v.(type) {
	case pcore.String:
		visit(string(v))
	case pcore.Array:
		for _, element := range v {
			eachString(element, visit)
		}
	case *pcore.Hash:
		eachString(v.Values(), visit)
	}
}

// text reads an option that is a string, wrapped or not. An absent one is "".
func text(options *pcore.Hash, name string) string {
	v, _ := options.Field(name)
	if secret, ok := v.(pcore.Sensitive); ok {
		v = secret.Unwrap()
	}
	return pcore.ToString(v)
}
