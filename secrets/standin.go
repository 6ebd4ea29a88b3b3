package secrets

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/secrets/internal/eyaml"
)

// StandIn lets code compile where its secrets are out of reach, as in CI. It never asks Vault.
type StandIn struct {
	Store *Store
	// Used is told why, each time that a secret is made up or passed over.
	Used func(why string)
}

// placeholder depends only on what the repo says of a secret, never on the secret.
func placeholder(public string) string {
	return fmt.Sprintf("placeholder%.10x", sha256.Sum256([]byte(public)))
}

// Eyaml decrypts if the private key can be read, and otherwise gives a placeholder that changes with the ciphertext.
func (s StandIn) Eyaml(key string, options *pcore.Hash, c hieraContext) (pcore.Value, bool, error) {
	data, err := c.Data()
	v, _ := data.Field(key)
	encrypted := false
	eachString(v, func(text string) { encrypted = encrypted || eyaml.Holds(text) })
	if err != nil || !encrypted {
		return s.Store.Eyaml(key, options, c)
	}
	if _, err := s.Store.privateKey(options); err == nil {
		return s.Store.Eyaml(key, options, c)
	}
	s.Used("eyaml's private key cannot be read, so each encrypted value is a placeholder that changes when its ciphertext does")
	v, _ = pcore.Rewrite(v, func(v pcore.Value) (pcore.Value, error) {
		text, ok := v.(pcore.String)
		if !ok || !eyaml.Holds(string(text)) {
			return v, nil
		}
		made := placeholder(strings.Join(strings.Fields(string(text)), ""))
		c.Secret(made)
		return pcore.String(made), nil
	})
	v, err = c.Interpolate(v)
	return v, true, err
}

// HieraVault gives a placeholder for each key that confine_to_keys sends to Vault. Without that option it finds nothing.
func (s StandIn) HieraVault(key string, options *pcore.Hash, c hieraContext) (pcore.Value, bool, error) {
	name, err := secretName(key, options)
	if err = cmp.Or(checkWords(options), err); err != nil {
		return nil, false, fmt.Errorf("[hiera-vault] %w", err)
	}
	if name == "" || key == "lookup_options" || text(options, "token") == "IGNORE-VAULT" || os.Getenv("VAULT_TOKEN") == "IGNORE-VAULT" {
		return nil, false, nil
	}
	if _, confined := options.Field("confine_to_keys"); !confined {
		s.Used("Vault is not asked, so a hiera_vault level without confine_to_keys counts as empty")
		return nil, false, nil
	}
	s.Used("Vault is not asked, so each key that hiera_vault is confined to is a placeholder")
	folders, err := secretFolders(options, c)
	made := placeholder(fmt.Sprint(folders, name))
	c.Secret(made)
	return pcore.String(made), true, err
}

// VaultLookup stands in for a call of vault_lookup::lookup that is not deferred.
func (s StandIn) VaultLookup(_ context.Context, args []pcore.Value) (pcore.Value, error) {
	s.Used("Vault is not asked, so a vault_lookup::lookup that is not deferred gives a placeholder")
	made := placeholder(string(pcore.JSON(pcore.Redact(pcore.Array(args)))))
	s.Store.options.Mask.Add(made)
	return pcore.NewSensitive(pcore.String(made)), nil
}

// TryLogin logs in as the host's config says, and proves that Vault accepts the token. No run may be under way.
func (s *Store) TryLogin(ctx context.Context) error {
	login, err := s.hostLogin(s.address(""))
	if err != nil {
		return err
	}
	defer s.keeper.Reset()
	return s.keeper.Try(ctx, login)
}
