package vault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/vault/api"
)

var errNoVersions = errors.New("it is not in a KV version 2 engine, so it has no check-and-set")

// ReadVersioned gives the fields at a path of KV version 2, or nil, and the version that a Swap must name.
func (k *Keeper) ReadVersioned(ctx context.Context, login Login, path string) (fields Secret, version int64, err error) {
	var secret *api.Secret
	err = k.callAfresh(ctx, login, path, func(c *api.Client) (err error) {
		secret, err = readSecret(ctx, c, path, nil)
		return err
	})
	if err != nil || secret == nil || secret.Data == nil {
		return nil, 0, err
	}
	metadata, _ := secret.Data["metadata"].(map[string]any)
	number, _ := metadata["version"].(json.Number)
	version, err = number.Int64()
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", path, errNoVersions)
	}
	fields, err = fieldsOf(secret)
	if errors.Is(err, ErrNotFound) { // deleted, which leaves its version
		return nil, version, nil
	}
	return fields, version, err
}

// Swap writes the fields if the version is still the one given.
func (k *Keeper) Swap(ctx context.Context, login Login, path string, fields Secret, version int64) (swapped bool, err error) {
	var answer *api.Secret
	outrun := false
	err = k.callAfresh(ctx, login, path, func(c *api.Client) (err error) {
		answer, err = c.Logical().WriteWithContext(ctx, path, map[string]any{"data": fields, "options": map[string]any{"cas": version}})
		outrun = isVersionMismatch(err)
		return err
	})
	switch {
	case outrun:
		return false, nil
	case err != nil:
		return false, err
	case answer == nil || answer.Data["version"] == nil: // version 1 takes any write
		return false, fmt.Errorf("%s: %w", path, errNoVersions)
	}
	return true, nil
}

func isVersionMismatch(err error) bool {
	response, answered := errors.AsType[*api.ResponseError](err)
	namesIt := func(text string) bool { return strings.Contains(text, "check-and-set") }
	return answered && response.StatusCode == http.StatusBadRequest && slices.ContainsFunc(response.Errors, namesIt)
}

// callAfresh makes a request apart from the run's sessions. It may come between runs, or minutes into one,
// so it must neither believe that Vault is still down nor leave word that it is.
func (k *Keeper) callAfresh(ctx context.Context, login Login, path string, request func(*api.Client) error) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	sessions, outages := k.sessions, k.outages
	k.sessions, k.outages = map[string]*session{}, map[string]error{}
	defer func() { k.sessions, k.outages = sessions, outages }()

	s, err := k.session(login)
	if err == nil {
		defer s.close()
		err = s.authenticate(ctx)
	}
	if err == nil {
		err = s.call(ctx, login.Namespace, request)
	}
	if err != nil {
		return fmt.Errorf("%s at %s: %w", path, login.Address, err)
	}
	return nil
}
