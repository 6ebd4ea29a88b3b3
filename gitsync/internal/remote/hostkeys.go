package remote

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"
)

func (a Access) knownHosts(home string) (*knownhosts.HostKeyDB, error) {
	files := []string{a.KnownHostsFile}
	if a.KnownHostsFile == "" {
		files = []string{filepath.Join(home, ".ssh/known_hosts"), "/etc/ssh/ssh_known_hosts"}
		present := slices.DeleteFunc(slices.Clone(files), func(path string) bool {
			_, err := os.Stat(path)
			return err != nil
		})
		if len(present) > 0 {
			files = present
		}
	}
	known, err := knownhosts.NewDB(files...)
	if err != nil {
		return nil, fmt.Errorf("host keys cannot be checked against %s (git.known_hosts_file): %w", files[0], err)
	}
	return known, nil
}

// trustHost has a client judge the server at an address as ssh would.
func trustHost(settings *ssh.ClientConfig, known *knownhosts.HostKeyDB, address string) {
	name := strings.ToLower(address)
	// A server on another port may be listed without it.
	if len(known.HostKeys(name)) == 0 {
		host, _, _ := net.SplitHostPort(name) // the caller has joined it
		name = net.JoinHostPort(host, "22")
	}
	// Without this the server may pick a kind of key that known_hosts does not list.
	settings.HostKeyAlgorithms = known.HostKeyAlgorithms(name)
	check := known.HostKeyCallback()
	settings.HostKeyCallback = func(_ string, remote net.Addr, key ssh.PublicKey) error {
		err := check(name, remote, key)
		certificate, isCertificate := key.(*ssh.Certificate)
		if !isCertificate {
			return err
		}
		// The key inside a certificate may be listed, or revoked, by itself.
		plainErr := check(name, remote, certificate.Key)
		_, isRevoked := errors.AsType[*xknownhosts.RevokedError](plainErr)
		if plainErr == nil || isRevoked {
			return plainErr
		}
		return err
	}
}
