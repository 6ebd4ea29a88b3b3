package secrets

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbregexp"
	"example.com/pullet/secrets/internal/vault"
)

// HieraVault is the Hiera backend hiera_vault. As under Puppet, it gives plain values at compile time.
func (s *Store) HieraVault(key string, options *pcore.Hash, c hieraContext) (pcore.Value, bool, error) {
	v, err := s.hieraVault(key, options, c)
	if err != nil {
		return nil, false, fmt.Errorf("[hiera-vault] %w", err)
	}
	if v == nil {
		return nil, false, nil
	}
	eachString(v, c.Secret)
	return v, true, nil
}

func (s *Store) hieraVault(key string, options *pcore.Hash, c hieraContext) (pcore.Value, error) {
	if err := checkWords(options); err != nil {
		return nil, err
	}
	name, err := secretName(key, options)
	if err != nil || name == "" {
		return nil, err
	}
	login, err := s.hieraLogin(options)
	if err != nil || login.Secret == "IGNORE-VAULT" {
		return nil, err
	}
	folders, err := secretFolders(options, c)
	if err != nil {
		return nil, err
	}
	strict := flag(options, "strict_mode", false)
	for _, folder := range folders {
		// The last of these that exists wins, so they are tried backwards.
		mount, path := folder[0], folder[1]
		var candidates []string
		if flag(options, "v1_lookup", true) {
			candidates = append(candidates, mount+"/"+path+"/"+name)
		}
		candidates = append(candidates, mount+"/data/"+path+"/"+name)
		if flag(options, "v2_guess_mount", true) {
			candidates = append(candidates, mount+"/"+path+"/data/"+name)
		}
		for _, candidate := range candidates {
			candidate = strings.Join(strings.FieldsFunc(candidate, func(r rune) bool { return r == '/' }), "/")
			secret, err := s.read(c.Context(), login, login.Namespace, candidate)
			if errors.Is(err, vault.ErrNotFound) || errors.Is(err, vault.ErrDenied) && !strict {
				c.Explain(err.Error())
				continue
			} else if err != nil {
				return nil, err
			}
			c.Explain("Read the Vault secret " + candidate)
			if v := pickField(secret, options); v != nil {
				return v, nil
			}
			break
		}
	}
	if strict && key != "lookup_options" {
		return nil, fmt.Errorf("Could not find secret %s, and strict_mode is on", key)
	}
	return nil, nil
}

func flag(options *pcore.Hash, name string, otherwise bool) bool {
	if v, _ := options.Field(name); v != pcore.Undef {
		return pcore.Truthy(v)
	}
	return otherwise
}

func checkWords(options *pcore.Hash) error {
	for _, rule := range [][]string{{"default_field_parse", "string", "json"}, {"default_field_behavior", "ignore", "only"}} {
		if word := text(options, rule[0]); word != "" && !slices.Contains(rule[1:], word) {
			return fmt.Errorf("invalid value for %s: '%s', should be one of '%s', '%s'", rule[0], word, rule[1], rule[2])
		}
	}
	if text(options, "ssl_ciphers") != "" {
		return errors.New("ssl_ciphers is not supported: take it out")
	}
	return nil
}

// secretName applies confine_to_keys and strip_from_keys. It gives "" for a key that is not Vault's.
func secretName(key string, options *pcore.Hash) (string, error) {
	confine, confined, err := patterns(options, "confine_to_keys")
	if err != nil {
		return "", err
	}
	for _, pattern := range confine {
		whole, err := rbregexp.Compile(`\A(?:`+pattern.Source()+`)\z`, 0)
		if err != nil {
			return "", err
		}
		if matched, err := whole.MatchString(key); err != nil {
			return "", err
		} else if matched {
			confined = false
		}
	}
	strip, _, err := patterns(options, "strip_from_keys")
	for _, pattern := range strip {
		if key, err = pattern.Replace(key, "", true); err != nil {
			break
		}
	}
	if confined || err != nil {
		return "", err
	}
	return key, nil
}

func patterns(options *pcore.Hash, name string) (compiled []*rbregexp.Regexp, given bool, err error) {
	v, _ := options.Field(name)
	list, given := v.(pcore.Array)
	if !given && v != pcore.Undef {
		return nil, false, fmt.Errorf("%s must be an array", name)
	}
	for _, source := range list {
		pattern, err := rbregexp.Compile(pcore.ToString(source), 0)
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", name, err)
		}
		compiled = append(compiled, pattern)
	}
	return compiled, given, nil
}

// secretFolders lists each mount and path in order. Commas in a segment stand for one path each.
func secretFolders(options *pcore.Hash, c hieraContext) (folders [][2]string, err error) {
	const most = 1000
	v, _ := options.Field("mounts")
	mounts, ok := v.(*pcore.Hash)
	if !ok {
		return nil, errors.New("mounts must map each mount to a list of paths")
	}
	if _, old := mounts.Field("generic"); old {
		return nil, errors.New("generic is no longer valid: name the mount, such as kv")
	}
	for mount, paths := range mounts.All() {
		for _, path := range pcore.Flatten(pcore.Array{paths}) {
			if path, err = c.Interpolate(path); err != nil {
				return nil, err
			}
			expanded := []string{""}
			for segment := range strings.SplitSeq(pcore.ToString(path), "/") {
				var longer []string
				for _, prefix := range expanded {
					for choice := range strings.SplitSeq(segment, ",") {
						longer = append(longer, prefix+"/"+choice)
					}
				}
				expanded = longer
				if len(expanded) > most {
					return nil, fmt.Errorf("the path %s stands for more than %d", pcore.ToString(path), most)
				}
			}
			for _, one := range expanded {
				folders = append(folders, [2]string{pcore.ToString(mount), one})
			}
		}
	}
	return folders, nil
}

// pickField applies default_field. It gives nil where the secret lacks a field that is required.
func pickField(secret pcore.Value, options *pcore.Hash) pcore.Value {
	name := text(options, "default_field")
	fields, _ := secret.(*pcore.Hash)
	v, has := fields.Field(name)
	if name == "" || text(options, "default_field_behavior") == "only" && (!has || fields.Len() != 1) {
		return secret
	}
	if !has {
		return nil
	}
	if s, ok := v.(pcore.String); ok && text(options, "default_field_parse") == "json" {
		if parsed, err := pcore.ParseJSON([]byte(s)); err == nil {
			return parsed
		}
	}
	return v
}

// hieraLogin gives the level's own token, or else the host's log-in.
func (s *Store) hieraLogin(options *pcore.Hash) (vault.Login, error) {
	address, token := s.address(text(options, "address")), text(options, "token")
	if own := os.Getenv("VAULT_TOKEN"); own == "IGNORE-VAULT" || own != "" && s.trusts(address) {
		token = own
	}
	login := vault.Login{
		Address: address, Method: vault.Token, Secret: token, Insecure: !flag(options, "ssl_verify", true),
		CAFile:   cmp.Or(text(options, "ssl_ca_cert"), text(options, "ssl_ca_path"), s.options.Vault.CAFile),
		CertFile: text(options, "ssl_pem_file"), KeyFile: text(options, "ssl_pem_file"),
	}
	switch {
	case token == "IGNORE-VAULT":
	case address == "":
		return login, errors.New("no Vault is named: set the level's address, or vault.address in the config")
	case token == "" || filepath.Clean(token) == s.options.Vault.TokenFile:
		return s.hostLogin(address)
	case filepath.IsAbs(token):
		login.Secret, login.SecretFile = "", token
	}
	return login, nil
}
