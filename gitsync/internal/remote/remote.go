// Package remote talks to git servers over HTTP, SSH and git://, and downloads archives.
// It keeps no state, and no call outlasts a stalled server by more than the timeout.
package remote

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"example.com/pullet/internal/mask"
)

// Access is the host's credentials and patience.
type Access struct {
	// Origin is the control repo. The token goes to its server and no other.
	Origin                     string
	Username, TokenFile        string
	CAFile, Proxy              string
	SSHKeyFile, KnownHostsFile string
	Timeout                    time.Duration // the longest silence from a server
	Mask                       *mask.Set     // keeps credentials out of errors, should a server echo them
}

// Remote is one repository.
type Remote struct {
	access         Access
	endpoint       *transport.Endpoint
	user, password string // taken out of an HTTP URL, since go-git's errors print them
	shown          string
}

// Parse reads a URL, an scp-like address or a local path.
func (a Access) Parse(address string) (*Remote, error) {
	endpoint, err := transport.NewEndpoint(address)
	if err != nil {
		return nil, fmt.Errorf("%s is not a git URL", Redact(address))
	}
	r := &Remote{access: a, endpoint: endpoint, shown: Redact(address)}
	switch endpoint.Protocol {
	case "http", "https":
		r.user, r.password, endpoint.User, endpoint.Password = endpoint.User, endpoint.Password, "", ""
		if len(r.user) >= 16 {
			a.Mask.Add(r.user) // https://TOKEN@host/
		}
		a.Mask.Add(r.password)
	case "git+ssh", "ssh+git":
		endpoint.Protocol = "ssh"
	case "ssh", "git", "file":
	default:
		return nil, fmt.Errorf("%s: git over %s is not supported; use https, ssh, git or a local path", r, endpoint.Protocol)
	}
	return r, nil
}

// String gives the address without credentials.
func (r *Remote) String() string { return r.shown }

// Path returns the folder of a local repository, or "".
func (r *Remote) Path() string {
	if r.endpoint.Protocol != "file" {
		return ""
	}
	return r.endpoint.Path
}

// Redact drops the credentials from a URL. An SSH user name is none.
func Redact(address string) string {
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok {
		return address
	}
	authority, _, _ := strings.Cut(rest, "/")
	if _, err := url.Parse(address); err != nil {
		authority = rest // a password may hold a bare slash
	}
	at := strings.LastIndex(authority, "@")
	if at < 0 {
		return address
	}
	if user, _, _ := strings.Cut(rest[:at], ":"); strings.Contains(scheme, "ssh") {
		return scheme + "://" + user + rest[at:]
	}
	return scheme + "://" + rest[at+1:]
}

// ReadSecret reads a token from a file, and has it masked.
func (a Access) ReadSecret(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read the token: %w", err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if token == "" || strings.ContainsAny(token, "\r\n") {
		return "", fmt.Errorf("%s must hold a token on one line", path)
	}
	a.Mask.Add(token)
	return token, nil
}
