package secrets

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/secrets/internal/vault"
)

// VaultLookup gives vault_lookup::lookup. moduleDir is that module's folder, or "" if the
// repo lacks it; only its version is read, since that decides what the sixth argument means.
func (s *Store) VaultLookup(moduleDir string) func(context.Context, []pcore.Value) (pcore.Value, error) {
	return func(ctx context.Context, args []pcore.Value) (pcore.Value, error) {
		path, options, err := lookupArguments(args, moduleDir)
		if err != nil {
			return nil, fmt.Errorf("'vault_lookup::lookup' %w", err)
		}
		namespace := cmp.Or(text(options, "namespace"), os.Getenv("VAULT_NAMESPACE"))
		login, err := s.lookupLogin(options, namespace)
		if err != nil {
			return nil, fmt.Errorf("Vault secret %s: %w", path, err)
		}
		if s.trusts(login.Address) {
			namespace = cmp.Or(namespace, s.options.Vault.Namespace)
		}
		v, err := s.read(ctx, login, namespace, path)
		if err != nil {
			return nil, err
		}
		if field := text(options, "field"); field != "" {
			fields, _ := v.(*pcore.Hash)
			v, _ = fields.Field(field)
			if v == pcore.Undef {
				var names []string
				eachString(fields.Keys(), func(name string) { names = append(names, name) })
				return nil, errors.New(strings.TrimSpace(fmt.Sprintf("Vault secret %s has no field '%s'. %s", path, field, diag.DidYouMean(field, names))))
			}
		}
		eachString(v, s.options.Mask.Add)
		return pcore.NewSensitive(v), nil
	}
}

// lookupArguments turns both call forms into a path and options.
func lookupArguments(args []pcore.Value, moduleDir string) (string, *pcore.Hash, error) {
	names := []string{
		"vault_addr", "cert_path_segment", "cert_role", "namespace", "auth_namespace", "field",
		"auth_method", "role_id", "secret_id", "approle_path_segment", "agent_sink_file",
	}
	if len(args) == 0 || len(args) > len(names)+1 {
		return "", nil, fmt.Errorf("expects between 1 and %d arguments, got %d", len(names)+1, len(args))
	}
	path, ok := args[0].(pcore.String)
	if !ok || path == "" {
		return "", nil, fmt.Errorf("parameter 'path' expects a String that is not empty, got %s", args[0].TypeName())
	}
	options, named := args[len(args)-1].(*pcore.Hash)
	if !named || len(args) != 2 {
		order := names
		if len(args) > 5 && predatesAuthNamespace(moduleDir) {
			order = slices.Concat(names[:4], names[5:])
		}
		if len(args) > len(order)+1 {
			return "", nil, fmt.Errorf("expects between 1 and %d arguments, got %d", len(order)+1, len(args))
		}
		options = pcore.NewHash(len(args))
		for i, arg := range args[1:] {
			options.Set(pcore.String(order[i]), arg)
		}
	}
	for _, name := range names {
		v, _ := options.Field(name)
		if secret, ok := v.(pcore.Sensitive); ok {
			v = secret.Unwrap()
		}
		if _, ok := v.(pcore.String); !ok && v != pcore.Undef {
			return "", nil, fmt.Errorf("parameter '%s' expects a String value, got %s", name, v.TypeName())
		}
	}
	return string(path), options, nil
}

func predatesAuthNamespace(moduleDir string) bool {
	if moduleDir == "" {
		return false
	}
	var metadata struct{ Version string }
	data, _ := os.ReadFile(filepath.Join(moduleDir, "metadata.json"))
	return json.Unmarshal(data, &metadata) == nil && (strings.HasPrefix(metadata.Version, "0.") || strings.HasPrefix(metadata.Version, "1."))
}

// lookupLogin gives the log-in that the call asks for. The module's default is the Puppet
// agent's certificate; with no such thing, the host's configured log-in stands in for it.
func (s *Store) lookupLogin(options *pcore.Hash, namespace string) (vault.Login, error) {
	login := vault.Login{
		Address: s.address(text(options, "vault_addr")), CAFile: s.options.Vault.CAFile,
		Namespace: cmp.Or(text(options, "auth_namespace"), namespace),
	}
	if login.Address == "" {
		return login, errors.New("no Vault is named: set vault.address in the config")
	}
	// What the environment holds is the host's, like the config.
	option := func(name, variable string) string {
		if s.trusts(login.Address) {
			return cmp.Or(text(options, name), os.Getenv(variable))
		}
		return text(options, name)
	}
	mount := func(name, otherwise string) string {
		return cmp.Or(strings.TrimPrefix(strings.Trim(text(options, name), "/"), "v1/"), otherwise)
	}
	method := cmp.Or(option("auth_method", "VAULT_AUTH_METHOD"), "cert")
	switch method {
	case "agent":
		login.Method = vault.Agent
		return login, nil
	case "agent_sink":
		login.Method, login.SecretFile = vault.Token, option("agent_sink_file", "VAULT_AGENT_SINK_FILE")
		if login.SecretFile == "" {
			return login, errors.New("auth_method agent_sink needs agent_sink_file")
		}
		if filepath.Clean(login.SecretFile) != s.options.Vault.TokenFile {
			return login, nil
		}
	case "approle":
		login.Method, login.Mount = vault.AppRole, mount("approle_path_segment", "auth/approle")
		login.Role, login.Secret = option("role_id", "VAULT_ROLE_ID"), option("secret_id", "VAULT_SECRET_ID")
		if login.Role != "" && login.Secret != "" {
			return login, nil
		}
		if login.Role != "" || login.Secret != "" || s.options.Vault.AppRole.RoleID == "" {
			return login, errors.New("auth_method approle needs both role_id and secret_id")
		}
	case "cert":
	default:
		return login, fmt.Errorf("auth_method is '%s', not cert, approle, agent or agent_sink", method)
	}
	host, err := s.hostLogin(login.Address)
	host.Namespace = cmp.Or(text(options, "auth_namespace"), host.Namespace, namespace)
	if host.Method == vault.Cert {
		host.Mount, host.Role = mount("cert_path_segment", host.Mount), cmp.Or(text(options, "cert_role"), host.Role)
	}
	return host, err
}
