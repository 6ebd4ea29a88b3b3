package vault

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/vault/api"
)

// Method is a way to get a token.
type Method string

// The methods.
const (
	Token   Method = "token" // one that is given, or in a file
	AppRole Method = "approle"
	Cert    Method = "cert"
	Agent   Method = "agent" // a local agent adds the token
)

// Login is a server and a way in.
type Login struct {
	Address   string `json:"address"`
	Namespace string `json:"namespace,omitempty"` // of the log-in
	CAFile    string `json:"ca_file,omitempty"`   // a file or a folder
	Insecure  bool   `json:"insecure,omitempty"`

	Method Method `json:"method"`
	Mount  string `json:"mount,omitempty"` // such as "auth/approle"
	Role   string `json:"role,omitempty"`  // an AppRole's ID, or a certificate's role
	// The token or secret id is Secret, or else what SecretFile holds.
	Secret     string `json:"-"`
	SecretFile string `json:"secret_file,omitempty"`
	Wrapped    bool   `json:"wrapped,omitempty"`
	CertFile   string `json:"cert_file,omitempty"`
	KeyFile    string `json:"key_file,omitempty"`
}

// key names the log-in's account in the state file, so it must not change between releases.
// A new secret id, certificate or CA for the same role keeps the token and its leases.
func (l Login) key() string {
	parts := []string{l.Address, l.Namespace, string(l.Method), l.Mount, l.Role, strconv.FormatBool(l.Insecure)}
	if l.Method == Token {
		parts = append(parts, l.Secret, l.SecretFile)
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func (s *session) credential() (string, error) {
	text := s.login.Secret
	if text == "" {
		data, err := os.ReadFile(s.login.SecretFile)
		if err != nil {
			return "", fmt.Errorf("read the credential: %w", err)
		}
		text = string(bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))))
		if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
			return "", fmt.Errorf("%s must hold the credential on one line", s.login.SecretFile)
		}
	}
	s.keeper.options.Mask.Add(text)
	return text, nil
}

// authenticate makes sure, once a run, of a token that will outlast the next run.
func (s *session) authenticate(ctx context.Context) error {
	if s.ready || s.refused != nil || s.login.Method == Agent {
		return s.refused
	}
	a := s.account
	if s.login.Method == Token {
		if err := s.adoptToken(ctx); err != nil {
			return err
		}
	}
	if a.Token != "" {
		s.keeper.options.Mask.Add(a.Token)
		if err := s.renewToken(ctx); errors.Is(err, errOutage) {
			return err
		}
	}
	if s.login.Method != Token && (a.Token == "" || s.keeper.ending(a.term)) {
		if err := s.logIn(ctx); err != nil {
			return err
		}
	}
	if s.login.Wrapped && a.SecretID != "" {
		// A host that renews its token for months never comes by unwrap.
		if given, err := s.credential(); err == nil && s.keeper.fingerprint(given) == a.Unwrapped {
			s.keepSpare(given)
		}
	}
	s.ready = true
	return nil
}

// adoptToken notices a new token in the file, and asks how long it lives.
func (s *session) adoptToken(ctx context.Context) error {
	token, err := s.credential()
	if err != nil || token == s.account.Token {
		return err
	}
	var info *api.Secret
	err = s.send(s.login.Namespace, token, func(c *api.Client) (err error) {
		info, err = c.Auth().Token().LookupSelfWithContext(ctx)
		return err
	})
	if errors.Is(err, errOutage) {
		return err
	}
	// A token that may not look itself up can still read; any other fault shows on that read.
	ttl, _ := info.TokenTTL()
	renewable, _ := info.TokenIsRenewable()
	s.setToken(token, newTerm(ttl, renewable))
	return nil
}

func (s *session) renewToken(ctx context.Context) error {
	a := s.account
	if !a.Renewable || a.Expires.IsZero() || time.Until(a.Expires) > a.Length/2 && !s.keeper.ending(a.term) {
		return nil
	}
	var renewed *api.Secret
	err := s.send(s.login.Namespace, a.Token, func(c *api.Client) (err error) {
		renewed, err = c.Auth().Token().RenewSelfWithContext(ctx, 0)
		return err
	})
	if err == nil && renewed != nil && renewed.Auth != nil {
		a.extend(renewed.Auth.LeaseDuration)
		s.keeper.save()
	}
	return err
}

// setToken drops the old token's leases, which end when it does.
func (s *session) setToken(token string, t term) {
	s.keeper.options.Mask.Add(token)
	s.account.Token, s.account.term, s.account.Leases = token, t, nil
	s.keeper.save()
}

// quarantine is how long a refused secret id is left alone. A few bad tries lock
// a role for every host that shares it, so a host does not try on each run.
const quarantine = time.Hour

func (s *session) logIn(ctx context.Context) error {
	l, a := s.login, s.account
	body, mark := map[string]any{}, ""
	if l.Method == Cert && l.Role != "" {
		body["name"] = l.Role
	}
	if l.Method == AppRole {
		given, err := s.credential()
		if err != nil {
			return err
		}
		mark = s.keeper.fingerprint(given)
		if again := a.RefusedAt.Add(quarantine); a.Refused == mark && time.Since(a.RefusedAt).Abs() < quarantine {
			s.refused = fmt.Errorf("Vault refused this secret id, so it is not tried again until it changes, or until %s", again.Local().Format("15:04"))
			return s.refused
		}
		id, err := s.unwrap(ctx, given, mark)
		if err != nil {
			return s.refuse("", "unwrap the secret id", err) // no role is locked by this, so each run may try
		}
		body["role_id"], body["secret_id"] = l.Role, id
	}
	var answer *api.Secret
	err := s.send(l.Namespace, "", func(c *api.Client) (err error) {
		answer, err = c.Logical().WriteWithContext(ctx, l.Mount+"/login", body)
		return err
	})
	if err == nil && (answer == nil || answer.Auth == nil) {
		err = fmt.Errorf("nothing is mounted at %s", l.Mount)
	}
	if err != nil {
		return s.refuse(mark, "log in by "+string(l.Method), err)
	}
	a.Refused = ""
	s.fresh = true
	s.setToken(answer.Auth.ClientToken, newTerm(time.Duration(answer.Auth.LeaseDuration)*time.Second, answer.Auth.Renewable))
	return nil
}

func (s *session) refuse(mark, step string, err error) error {
	if errors.Is(err, errOutage) {
		return err
	}
	s.refused = fmt.Errorf("%s: %v", step, err) //nolint:errorlint // a refused log-in must not pass for a denied read
	if mark != "" && !errors.Is(err, errFault) {
		s.account.Refused, s.account.RefusedAt = mark, time.Now()
		s.keeper.save()
	}
	return s.refused
}

func (k *Keeper) fingerprint(credential string) string {
	mac := hmac.New(sha256.New, []byte(k.state.Salt))
	mac.Write([]byte(credential))
	return hex.EncodeToString(mac.Sum(nil))
}
