package vault

import (
	"context"

	"github.com/hashicorp/vault/api"
)

// Try logs in, and has the token look itself up. It reads no secret.
func (k *Keeper) Try(ctx context.Context, login Login) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	s, err := k.session(login)
	if err == nil {
		err = s.authenticate(ctx)
	}
	if err != nil {
		return err
	}
	return s.call(ctx, login.Namespace, func(c *api.Client) error {
		_, err := c.Auth().Token().LookupSelfWithContext(ctx)
		return err
	})
}
