package demo

import (
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"example.com/pullet/internal/sys/freeport"
)

// vault is a dev server of the demo's own, in memory and on loopback.
type vault struct{ address string }

// startVault stores the password in a new Vault, or where none will start, in a file.
func (d *demo) startVault(ctx context.Context) error {
	if program, err := exec.LookPath("vault"); err == nil {
		address, err := freeport.Address()
		if err != nil {
			return err
		}
		token := rand.Text()
		cmd := d.command(program, "server", "-dev", "-dev-no-store-token", "-dev-listen-address="+address)
		cmd.Env = append(cmd.Env, "VAULT_DEV_ROOT_TOKEN_ID="+token)
		if p, err := d.launch("vault", cmd); err == nil && d.fillVault(ctx, p, "http://"+address, token) {
			d.vault = &vault{"http://" + address}
			return os.WriteFile(filepath.Join(d.dir, "vault.token"), []byte(token), 0o600)
		}
	}
	return os.WriteFile(filepath.Join(d.dir, "password"), []byte(d.password), 0o600)
}

func (d *demo) fillVault(ctx context.Context, server *process, address, token string) bool {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for {
		body := strings.NewReader(`{"data": {"password": "` + d.password + `"}}`)
		request, err := http.NewRequestWithContext(ctx, http.MethodPut, address+"/v1/secret/data/shop", body)
		if err != nil {
			return false
		}
		request.Header.Set("X-Vault-Token", token)
		if response, err := client.Do(request); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return true
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-server.ended:
			return false
		case <-ctx.Done():
			return false
		}
	}
}
