package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

func (r *Remote) overSSH(ctx context.Context, prefixes []string, choose func(Refs) Pack) error {
	home, name := "/root", "root"
	if me, err := user.Current(); err == nil {
		home, name = me.HomeDir, me.Username
	}
	home = cmp.Or(os.Getenv("HOME"), home)
	known, err := r.access.knownHosts(home)
	if err != nil {
		return err
	}
	keys, release, err := r.access.sshKeys(home)
	if err != nil {
		return err
	}
	defer release()

	const usualPort = 22
	address := r.hostAndPort(usualPort)
	settings := &ssh.ClientConfig{User: cmp.Or(r.endpoint.User, name)}
	trustHost(settings, known, address)
	// A deploy key logs in, and then opens only its own repository. So after a refusal the next key goes first.
	var firstErr error
	start := r.access.Memory.recall(r).firstKey
	for turn := range keys {
		first := (start + turn) % len(keys)
		settings.Auth = []ssh.AuthMethod{ssh.PublicKeys(slices.Concat(keys[first:], keys[:first])...)}
		s := &session{prefixes: prefixes}
		err := r.connected(ctx, address, func(conn net.Conn) error { return r.uploadPack(conn, address, settings, s, choose) })
		if s.listed {
			r.access.Memory.remember(r, habits{firstKey: first})
			return err
		}
		firstErr = cmp.Or(firstErr, err)
		if !errors.Is(err, ErrRefused) {
			break
		}
	}
	return firstErr
}

// uploadPack logs in, starts the server's side, and holds the session with it.
func (r *Remote) uploadPack(conn net.Conn, address string, settings *ssh.ClientConfig, s *session, choose func(Refs) Pack) error {
	secure, channels, requests, err := ssh.NewClientConn(conn, address, settings)
	if err != nil {
		return err
	}
	client := ssh.NewClient(secure, channels, requests)
	defer client.Close()
	command, err := client.NewSession()
	if err != nil {
		return err
	}
	_ = command.Setenv("GIT_PROTOCOL", "version=2") // a server that refuses speaks the older protocol
	stdin, errIn := command.StdinPipe()
	stdout, errOut := command.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return err
	}
	var complaint firstBytes
	command.Stderr = &complaint
	if err := command.Start("git-upload-pack '" + strings.ReplaceAll(r.serverPath(), "'", `'\''`) + "'"); err != nil {
		return err
	}

	answer := newPackets(stdout)
	start, _ := answer.from.Peek(lengthDigits)
	if len(bytes.Trim(start, "0123456789abcdef")) > 0 { // a refusal in words, or a chatty shell
		words, _ := answer.from.Peek(answer.from.Buffered())
		return serverSays(string(words))
	}
	s.link = streamLink{stdin, answer}
	err = s.converse(choose)
	if errors.Is(err, errHungUp) {
		_ = command.Wait() // for the rest of what it said
		if len(complaint) > 0 {
			return serverSays(string(complaint))
		}
	}
	return err
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const most = 4096
	*b = append(*b, p[:min(len(p), most-len(*b))]...)
	return len(p), nil
}

// sshKeys gives the configured key, or else the agent's keys and the usual files.
func (a Access) sshKeys(home string) (keys []ssh.Signer, release func(), err error) {
	if a.SSHKeyFile != "" {
		return a.configuredKey()
	}
	keys, release = a.agentKeys()
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		found, _ := readKey(filepath.Join(home, ".ssh", name)) // most are not there
		keys = append(keys, found...)
	}
	if len(keys) == 0 {
		release()
		return nil, nil, errors.New("there is no SSH key: set git.ssh_key_file, or run an agent")
	}
	return keys, release, nil
}

func (a Access) agentKeys() (keys []ssh.Signer, release func()) {
	socket := os.Getenv("SSH_AUTH_SOCK")
	if socket == "" {
		return nil, func() {}
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, func() {}
	}
	keys, _ = agent.NewClient(deadlineConn{conn, a.Timeout}).Signers() // the files may still do
	return keys, func() { _ = conn.Close() }
}

// configuredKey reads git.ssh_key_file. As with ssh -i, a public key or a locked one picks its like from the agent.
func (a Access) configuredKey() (keys []ssh.Signer, release func(), err error) {
	keys, err = readKey(a.SSHKeyFile)
	if err == nil {
		return keys, func() {}, nil
	}
	text, _ := os.ReadFile(a.SSHKeyFile) // readKey has the words for any failure
	public, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	_, parseErr := ssh.ParsePrivateKey(text)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](parseErr); ok {
		public = locked.PublicKey
	}
	if public == nil {
		return nil, nil, err
	}
	keys, release = a.agentKeys()
	keys = slices.DeleteFunc(keys, func(key ssh.Signer) bool { return !bytes.Equal(plainKey(key.PublicKey()), plainKey(public)) })
	if len(keys) == 0 {
		release()
		return nil, nil, err
	}
	return keys, release, nil
}

// plainKey gives the bytes of a key, or of the one that a certificate is for.
func plainKey(key ssh.PublicKey) []byte {
	parsed, _ := ssh.ParsePublicKey(key.Marshal()) // an agent's keys are of a type of its own
	if certificate, ok := parsed.(*ssh.Certificate); ok {
		return certificate.Key.Marshal()
	}
	return key.Marshal()
}

// readKey gives a private key, and before it the same with its certificate, if KEY-cert.pub lies beside it.
func readKey(path string) ([]ssh.Signer, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("git.ssh_key_file: %w", err)
	}
	key, err := ssh.ParsePrivateKey(bytes.TrimPrefix(pem, []byte("\ufeff")))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, fmt.Errorf("git.ssh_key_file: %s has a passphrase; load it into an agent instead", path)
	}
	if err != nil {
		return nil, fmt.Errorf("git.ssh_key_file: %s is not a private key: %w", path, err)
	}
	// As with ssh, a certificate that does not fit leaves the plain key.
	text, _ := os.ReadFile(path + "-cert.pub")
	public, _, _, _, _ := ssh.ParseAuthorizedKey(bytes.TrimPrefix(text, []byte("\ufeff")))
	if certificate, ok := public.(*ssh.Certificate); ok {
		if certified, err := ssh.NewCertSigner(certificate, key); err == nil {
			return []ssh.Signer{certified, key}, nil
		}
	}
	return []ssh.Signer{key}, nil
}

type deadlineConn struct {
	net.Conn
	silence time.Duration
}

func (c deadlineConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence)) // fails only when closed, as the read then will
	return c.Conn.Read(p)
}
