package vault

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/vault/api"

	"example.com/pullet/internal/sys/atomicfile"
)

// unwrapPatience is the least that an unwrap is waited for. Giving up on one that Vault goes on to make loses the secret id.
const unwrapPatience = time.Minute

// spare is a second copy of the unwrapped secret ids. The state file is rewritten at each
// renewal, and all else in it can be had again; these cannot.
type spare struct {
	Version   int               `json:"version"`
	SecretIDs map[string]string `json:"secret_ids"` // by a hash of the wrapping token, which is spent
}

// unwrap gives the secret id. A wrapping token works once, so what it held is saved before it is used.
func (s *session) unwrap(ctx context.Context, given, mark string) (string, error) {
	if !s.login.Wrapped {
		return given, nil
	}
	a, k := s.account, s.keeper
	if a.Unwrapped != mark {
		id := k.readSpare().SecretIDs[spareKey(given)]
		if id == "" {
			var err error
			if id, err = s.spend(ctx, given); err != nil {
				return "", err
			}
		}
		a.Unwrapped, a.SecretID = mark, id
		k.save()
	}
	s.keepSpare(given)
	k.options.Mask.Add(a.SecretID)
	return a.SecretID, nil
}

// spend uses the wrapping token. It first has Vault look the token up, which spends nothing,
// so that a server that is slow or half down is found out before anything can be lost.
func (s *session) spend(ctx context.Context, token string) (string, error) {
	if err := s.keeper.checkWritable(); err != nil {
		return "", fmt.Errorf("it can be unwrapped only once, and could not be saved: %w", err)
	}
	err := s.send(s.login.Namespace, "", func(c *api.Client) error {
		_, err := c.Logical().WriteWithContext(ctx, "sys/wrapping/lookup", map[string]any{"token": token})
		return err
	})
	if errors.Is(err, errOutage) {
		return "", err
	}

	// Neither a stop nor the usual timeout may cut this short.
	patience := max(unwrapPatience, s.keeper.options.Timeout)
	s.client.SetClientTimeout(patience)
	defer s.client.SetClientTimeout(s.keeper.options.Timeout)
	var inner *api.Secret
	err = s.send(s.login.Namespace, token, func(c *api.Client) (err error) {
		inner, err = c.Logical().UnwrapWithContext(context.WithoutCancel(ctx), "")
		return err
	})
	if errors.Is(err, errOutage) || errors.Is(err, errFault) {
		return "", err
	}
	id, _ := cmp.Or(inner, &api.Secret{}).Data["secret_id"].(string)
	if err == nil && id == "" {
		err = errors.New("the wrapped response holds none")
	}
	if err != nil {
		return "", fmt.Errorf("%w. A wrapping token expires, and works only once: put a new one in %s, from "+
			"'vault write -wrap-ttl=15m -field=wrapping_token -f %s/role/ROLE/secret-id'", err, s.login.SecretFile, s.login.Mount)
	}
	return id, nil
}

func (k *Keeper) checkWritable() error {
	if k.options.File == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(k.options.File), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteJSON(k.options.File, k.state)
}

func spareKey(token string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(token))) }

func (k *Keeper) sparePath() string {
	return filepath.Join(filepath.Dir(k.options.File), "vault-secret-id.json")
}

func (k *Keeper) readSpare() (kept spare) {
	if k.options.File != "" {
		_ = atomicfile.ReadJSON(k.sparePath(), format, &kept) // the state file has the other copy
	}
	return kept
}

// keepSpare makes sure of the second copy of the secret id that a wrapping token gave.
func (s *session) keepSpare(token string) {
	k, key := s.keeper, spareKey(token)
	kept := k.readSpare()
	if k.options.File == "" || kept.SecretIDs[key] == s.account.SecretID {
		return
	}
	ids := map[string]string{key: s.account.SecretID}
	for other, id := range kept.SecretIDs {
		for _, a := range k.state.Accounts {
			if a.SecretID == id && other != key {
				ids[other] = id
			}
		}
	}
	_ = atomicfile.WriteJSON(k.sparePath(), spare{Version: format, SecretIDs: ids}) // the next run tries again
}
