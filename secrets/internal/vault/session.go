package vault

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/vault/api"
)

// session is one log-in during one run.
type session struct {
	keeper    *Keeper
	login     Login
	account   *account
	client    *api.Client
	transport *http.Transport

	ready   bool  // the token was checked
	fresh   bool  // and is from this run
	refused error // the log-in was, and is not tried again
}

var (
	errOutage  = errors.New("Vault is unavailable")
	errExpired = errors.New("the token has expired or was revoked")
	errFault   = errors.New("500") // Vault's own trouble, which says nothing of the request
)

func (k *Keeper) session(login Login) (*session, error) {
	key := login.key()
	if s := k.sessions[key]; s != nil {
		return s, nil
	}
	if err := k.load(); err != nil {
		return nil, err
	}
	s := &session{keeper: k, login: login, account: k.state.Accounts[key]}
	if err := s.connect(); err != nil {
		return nil, err
	}
	if s.account == nil {
		s.account = &account{}
		k.state.Accounts[key] = s.account
	}
	s.account.Login = login
	k.sessions[key] = s
	return s, nil
}

// connect builds a client from the Login alone. Left to itself, the library takes
// a token, an agent's address and more from the environment.
func (s *session) connect() error {
	if u, err := url.Parse(s.login.Address); err != nil || u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "unix" {
		return errors.New("the address must start with https://, http:// or unix://")
	}
	security, err := s.login.tls()
	if err != nil {
		return err
	}
	s.transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: security, TLSHandshakeTimeout: s.keeper.options.Timeout}
	s.client, err = api.NewClient(&api.Config{
		Address: s.login.Address, Timeout: s.keeper.options.Timeout,
		HttpClient: &http.Client{Transport: s.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		MaxRetries: 3, MinRetryWait: 500 * time.Millisecond, MaxRetryWait: time.Second,
		// Only "not now" is worth waiting for. A sealed or absent server will be so for longer than a run.
		CheckRetry: func(ctx context.Context, r *http.Response, err error) (bool, error) {
			return err == nil && (r.StatusCode == http.StatusTooManyRequests || r.StatusCode == http.StatusPreconditionFailed), ctx.Err()
		},
	})
	if err == nil {
		s.client.SetWrappingLookupFunc(func(string, string) string { return "" })
	}
	return err
}

func (l Login) tls() (*tls.Config, error) {
	security := &tls.Config{InsecureSkipVerify: l.Insecure}
	if l.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(l.CertFile, l.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("load the client certificate: %w", err)
		}
		// Vault names its own CAs in the handshake, which would make Go hold back any other's certificate.
		security.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	if l.CAFile == "" {
		return security, nil
	}
	var err error
	if security.RootCAs, err = x509.SystemCertPool(); err != nil {
		security.RootCAs = x509.NewCertPool()
	}
	files, _ := filepath.Glob(filepath.Join(l.CAFile, "*"))
	found := false
	for _, path := range append(files, l.CAFile) {
		pem, _ := os.ReadFile(path)
		found = security.RootCAs.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\ufeff"))) || found
	}
	if !found {
		return nil, fmt.Errorf("no PEM certificate can be read from %s", l.CAFile)
	}
	return security, nil
}

func (s *session) close() { s.transport.CloseIdleConnections() }

// call makes a request with the session's token, and logs in again, once, if that has expired.
func (s *session) call(ctx context.Context, namespace string, request func(*api.Client) error) error {
	err := s.sendChecked(ctx, namespace, request)
	if !errors.Is(err, errExpired) || s.fresh || s.login.Method == Token || s.login.Method == Agent {
		return err
	}
	s.ready = false
	s.setToken("", term{})
	if err := s.authenticate(ctx); err != nil {
		return err
	}
	return s.sendChecked(ctx, namespace, request)
}

// sendChecked is send with the session's token. It gives ErrDenied only if Vault still honours that token:
// OpenBao and older Vault say "permission denied" of a revoked one too, so the token is asked about itself.
func (s *session) sendChecked(ctx context.Context, namespace string, request func(*api.Client) error) error {
	err := s.send(namespace, s.account.Token, request)
	if !errors.Is(err, ErrDenied) {
		return err
	}
	lookup := s.send(s.login.Namespace, s.account.Token, func(c *api.Client) error {
		_, err := c.Auth().Token().LookupSelfWithContext(ctx)
		return err
	})
	switch {
	case lookup == nil:
		return err
	case errors.Is(lookup, ErrDenied):
		return fmt.Errorf("permission denied, also to look the token up: %w, or lacks Vault's default policy", errExpired)
	}
	return lookup
}

// send makes one request, unless the server was already found down in this run.
func (s *session) send(namespace, token string, request func(*api.Client) error) error {
	k, address := s.keeper, s.login.Address
	if err := k.outages[address]; err != nil {
		return err
	}
	client := s.client.WithNamespace(namespace)
	client.SetToken(token)
	err := classify(request(client), k.options.Timeout)
	if err != nil {
		err = masked{err, k.options.Mask.Hide(err.Error())}
	}
	if errors.Is(err, errOutage) {
		k.outages[address] = err
	}
	return err
}

type masked struct {
	error
	text string
}

func (m masked) Error() string { return m.text }
func (m masked) Unwrap() error { return m.error }

// notVault is for an answer that says nothing of the secret, whatever its code would mean from Vault.
func notVault(code int) error {
	return fmt.Errorf("%w: the answer %d is not in Vault's form, so a proxy may be in the way", errOutage, code)
}

func classify(err error, timeout time.Duration) error {
	response, answered := errors.AsType[*api.ResponseError](err)
	failure, failed := errors.AsType[*url.Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w: no answer within %s", errOutage, timeout)
	case errors.Is(err, errOutage):
		return err
	case failed:
		return fmt.Errorf("%w: %w", errOutage, failure.Err)
	case !answered:
		return fmt.Errorf("%w: its answer cannot be read, so a proxy may be in the way", errOutage) // the error may quote the body
	}
	reason := fmt.Sprintf("%.300s", strings.Join(strings.Fields(strings.Join(response.Errors, " ")), " "))
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests:
		return fmt.Errorf("%w: its rate limit is exceeded", errOutage)
	case response.RawError && code < http.StatusInternalServerError:
		return notVault(code)
	case code == http.StatusForbidden && strings.Contains(reason, "invalid token"):
		return errExpired
	case code == http.StatusForbidden && strings.Contains(reason, "permission denied"):
		return ErrDenied
	case code == http.StatusForbidden:
		return notVault(code)
	case code > http.StatusInternalServerError: // 500 is one engine's trouble, such as its database being down
		return fmt.Errorf("%w: %s (%d)", errOutage, reason, code)
	case code == http.StatusInternalServerError:
		return fmt.Errorf("%s (%w)", reason, errFault)
	default:
		return fmt.Errorf("%s (%d)", reason, code)
	}
}
