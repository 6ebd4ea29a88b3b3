// Package remote talks to git servers over HTTP, SSH and git://, and downloads archives.
// No call outlasts a stalled server by more than the timeout.
//
// It speaks git's protocol itself, since go-git has neither version 2 nor multi_ack: without the
// first a server lists every ref at each poll, and without the second Azure DevOps refuses a fetch.
package remote

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/mask"
)

// longest bounds a transfer that keeps trickling.
const longest = 30 * time.Minute

// Access is the host's credentials and patience.
type Access struct {
	config.Git
	// Origin is the control repo. The token goes to its server and no other.
	Origin string
	Mask   *mask.Set // keeps credentials out of errors, should a server echo them
	Memory *Memory
}

// Remote is one repository.
type Remote struct {
	access         Access
	endpoint       *transport.Endpoint
	user, password string // taken out of an HTTP URL, since errors print it
	shown          string
}

// forAddress gives the settings for one repository or download.
func (a Access) forAddress(address string) Access {
	if !sameServer(a.Origin, address) {
		a.TokenFile = ""
	}
	for _, own := range a.Repositories {
		if !covers(own.Remote, address) {
			continue
		}
		a.Username = cmp.Or(own.Username, a.Username)
		a.TokenFile = cmp.Or(own.TokenFile, a.TokenFile)
		a.SSHKeyFile = cmp.Or(own.SSHKeyFile, a.SSHKeyFile)
		a.Proxy = cmp.Or(own.Proxy, a.Proxy)
		break
	}
	return a
}

// covers reports whether an entry of git.repositories names the address, or a folder that holds it.
func covers(entry, address string) bool {
	plain := func(text string) string { return strings.TrimSuffix(strings.TrimRight(Redact(text), "/"), ".git") }
	isFolder := strings.HasSuffix(entry, "/")
	return plain(entry) == plain(address) || isFolder && strings.HasPrefix(Redact(address), Redact(entry))
}

func sameServer(one, other string) bool {
	a, errA := url.Parse(one)
	b, errB := url.Parse(other)
	return errA == nil && errB == nil && a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

// Parse reads a URL, an scp-like address or a local path.
func (a Access) Parse(address string) (*Remote, error) {
	endpoint, err := transport.NewEndpoint(address)
	if bracketed := bracketedEndpoint(address); bracketed != nil {
		endpoint, err = bracketed, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a git URL", Redact(address))
	}
	r := &Remote{access: a.forAddress(address), endpoint: endpoint, shown: Redact(address)}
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
