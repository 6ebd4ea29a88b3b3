// Package vault reads secrets from Vault. It logs in once and keeps the token, keeps the
// lease of each dynamic secret, and reads a path once a run.
package vault

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/vault/api"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
)

// Options are the settings of a Keeper.
type Options struct {
	File     string        // where tokens and leases last between runs, or "" for nowhere
	Interval time.Duration // the longest time between runs
	Timeout  time.Duration
	Log      diag.Log
	Mask     *mask.Set
}

// Keeper is a host's standing with each Vault that it uses. It is safe for concurrent use.
type Keeper struct {
	options Options

	mu       sync.Mutex
	state    *state // nil until first needed
	reads    map[string]answer
	sessions map[string]*session
	outages  map[string]error // by address
}

type answer struct {
	secret Secret
	err    error
}

// Secret is the fields of a secret, as a JSON object.
type Secret = json.RawMessage

// The ways in which a read fails while Vault is well.
var (
	ErrNotFound = errors.New("no such secret")
	ErrDenied   = errors.New("permission denied")
)

// NewKeeper touches neither the disk nor the network.
func NewKeeper(o Options) *Keeper {
	k := &Keeper{options: o}
	k.Reset()
	return k
}

// Reconfigure replaces the settings, between runs.
func (k *Keeper) Reconfigure(o Options) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.options = o
}

// Reset starts a new run: it forgets what was read, and which servers were down.
func (k *Keeper) Reset() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range k.sessions {
		s.close()
	}
	k.reads, k.sessions, k.outages = map[string]answer{}, map[string]*session{}, map[string]error{}
	if k.options.File != "" && k.state != nil && !k.state.unsaved {
		k.state = nil // another process may have the next run
	}
}

// Read gives the secret at a path, which may end in a query such as "?version=2".
func (k *Keeper) Read(ctx context.Context, login Login, namespace, path string) (Secret, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	path = strings.TrimPrefix(path, "/")
	key := login.key() + "\x00" + namespace + "\x00" + path
	a, ok := k.reads[key]
	if !ok {
		var s *session
		if s, a.err = k.session(login); a.err == nil {
			a.secret, a.err = s.read(ctx, namespace, path)
		}
		if a.err != nil {
			a.err = fmt.Errorf("Vault secret %s at %s: %w", path, login.Address, a.err)
		}
		k.reads[key] = a
	}
	return a.secret, a.err
}

func (s *session) read(ctx context.Context, namespace, path string) (Secret, error) {
	plain, rawQuery, _ := strings.Cut(path, "?")
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, fmt.Errorf("its query cannot be read: %w", err)
	}
	name := strings.TrimPrefix(namespace+":"+path, ":")
	err = s.authenticate(ctx)
	if kept, ok := s.keep(ctx, name, err); ok {
		return kept, nil
	}
	if err != nil {
		return nil, err
	}
	var secret *api.Secret
	err = s.call(ctx, namespace, func(c *api.Client) (err error) {
		secret, err = readSecret(ctx, c, plain, query)
		return err
	})
	if err != nil {
		return nil, err
	}
	fields, err := fieldsOf(secret)
	if err == nil && secret.LeaseID != "" { // KV v1 has a duration too, but no ID
		s.lease(name, namespace, secret, fields)
	}
	return fields, err
}

// readSecret gives nil only if Vault itself says that there is no such secret.
// The library takes any 404 for that, and any empty 200, whoever sent it.
func readSecret(ctx context.Context, c *api.Client, path string, query url.Values) (*api.Secret, error) {
	const largest = 32 << 20 // Vault's own limit on what can be written
	ctx, cancel := context.WithTimeout(ctx, c.ClientTimeout())
	defer cancel()
	response, err := c.Logical().ReadRawWithDataWithContext(ctx, path, query)
	if response == nil {
		return nil, err
	}
	defer response.Body.Close()
	if err != nil && response.StatusCode != http.StatusNotFound {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, largest))
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(body, &fields) // anything but an object has none of Vault's fields
	switch {
	case response.StatusCode == http.StatusNoContent:
		return nil, nil
	case fields["data"] != nil || fields["warnings"] != nil:
		return api.ParseSecret(bytes.NewReader(body))
	case fields["errors"] != nil && response.StatusCode == http.StatusNotFound:
		return nil, nil
	}
	return nil, notVault(response.StatusCode)
}

// fieldsOf unwraps KV v2, and turns each answer that the client hides into an error.
func fieldsOf(secret *api.Secret) (Secret, error) {
	switch {
	case secret == nil:
		return nil, ErrNotFound
	case secret.Data == nil && len(secret.Warnings) > 0:
		return nil, fmt.Errorf("%w: in a KV version 2 engine the path is MOUNT/data/NAME", ErrNotFound)
	case secret.Data == nil:
		return nil, ErrNotFound
	}
	data, wrapped := secret.Data["data"]
	metadata, versioned := secret.Data["metadata"].(map[string]any)
	if !wrapped || !versioned || metadata["version"] == nil {
		return json.Marshal(secret.Data)
	}
	if data != nil {
		return json.Marshal(data)
	}
	if destroyed, _ := metadata["destroyed"].(bool); destroyed {
		return nil, fmt.Errorf("%w: version %v is destroyed", ErrNotFound, metadata["version"])
	}
	return nil, fmt.Errorf("%w: version %v is deleted", ErrNotFound, metadata["version"])
}
