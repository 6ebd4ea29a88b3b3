package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/net/proxy"
)

// dialScheme names a "proxy" that only adds deadlines: it is the one hook that
// go-git offers on a connection, and without it a stalled handshake hangs for ever.
const dialScheme = "pullet-deadline"

var prepareSSH = sync.OnceFunc(func() {
	gitssh.DefaultSSHConfig = nil // go-git reads half of ssh_config, which would check the wrong host's key
	proxy.RegisterDialerType(dialScheme, func(u *url.URL, _ proxy.Dialer) (proxy.Dialer, error) {
		silence, err := time.ParseDuration(u.Query().Get("silence"))
		return deadlineDialer(silence), err
	})
})

func (r *Remote) sshSession() (transport.UploadPackSession, error) {
	prepareSSH()
	endpoint := *r.endpoint
	endpoint.Proxy.URL = dialScheme + "://direct?" + url.Values{"silence": {r.access.Timeout.String()}}.Encode()
	home, name := "/root", "root"
	if me, err := user.Current(); err == nil {
		home, name = me.HomeDir, me.Username
	}
	home = cmp.Or(os.Getenv("HOME"), home)

	files := []string{r.access.KnownHostsFile}
	if files[0] == "" {
		files = []string{filepath.Join(home, ".ssh/known_hosts"), "/etc/ssh/ssh_known_hosts"}
	}
	known, err := gitssh.NewKnownHostsDb(files...)
	if err != nil {
		return nil, fmt.Errorf("host keys cannot be checked against %s (git.known_hosts_file): %w", files[0], err)
	}
	signers, release, err := r.access.sshSigners(home)
	if err != nil {
		return nil, err
	}
	defer release()
	auth := &gitssh.PublicKeysCallback{
		User:     cmp.Or(endpoint.User, name),
		Callback: func() ([]ssh.Signer, error) { return signers, nil },
	}
	auth.HostKeyCallback = known.HostKeyCallback()
	// Without this the server may pick a kind of key that known_hosts does not list.
	auth.HostKeyAlgorithms = known.HostKeyAlgorithms(net.JoinHostPort(endpoint.Host, strconv.Itoa(cmp.Or(endpoint.Port, 22))))
	return gitssh.DefaultClient.NewUploadPackSession(&endpoint, auth)
}

// sshSigners gives the configured key, or else the agent's keys and the usual files.
func (a Access) sshSigners(home string) (signers []ssh.Signer, release func(), err error) {
	release = func() {}
	if a.SSHKeyFile != "" {
		signer, err := readKey(a.SSHKeyFile)
		return []ssh.Signer{signer}, release, err
	}
	if socket := os.Getenv("SSH_AUTH_SOCK"); socket != "" {
		if conn, err := net.Dial("unix", socket); err == nil {
			release = func() { _ = conn.Close() }
			signers, _ = agent.NewClient(deadlineConn{conn, a.Timeout}).Signers() // the files may still do
		}
	}
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if signer, err := readKey(filepath.Join(home, ".ssh", name)); err == nil {
			signers = append(signers, signer)
		}
	}
	if len(signers) == 0 {
		release()
		return nil, nil, errors.New("there is no SSH key: set git.ssh_key_file, or run an agent")
	}
	return signers, release, nil
}

func readKey(path string) (ssh.Signer, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("git.ssh_key_file: %w", err)
	}
	signer, err := ssh.ParsePrivateKey(bytes.TrimPrefix(pem, []byte("\ufeff")))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, fmt.Errorf("git.ssh_key_file: %s has a passphrase; load it into an agent instead", path)
	} else if err != nil {
		return nil, fmt.Errorf("git.ssh_key_file: %s is not a private key: %w", path, err)
	}
	return signer, nil
}

type deadlineDialer time.Duration

func (d deadlineDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d deadlineDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(d))
	defer cancel()
	conn, err := proxy.Dial(ctx, network, address) // follows ALL_PROXY
	if err != nil {
		return nil, err
	}
	// Later than the watchdog, whose message is the clearer one.
	return deadlineConn{conn, 2 * time.Duration(d)}, nil
}

type deadlineConn struct {
	net.Conn
	silence time.Duration
}

func (c deadlineConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence)) // fails only when closed, as the read then will
	return c.Conn.Read(p)
}
