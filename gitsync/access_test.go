package gitsync

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"example.com/pullet/internal/gittest"
)

const token = "glpat-0123456789abcdefghij"

func TestHTTPSWithTokenAndPrivateCA(t *testing.T) {
	f := newFixture(t)
	var strayed bool
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		strayed = strayed || r.Header.Get("Authorization") != ""
		gittest.HTTP(t, f.root).ServeHTTP(w, r)
	}))
	defer other.Close()
	f.repo("module").Commit("f", "module")
	f.control.Commit("a", "1", "Puppetfile", fmt.Sprintf("mod 'm', git: '%s/module', ref: 'production'", other.URL))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != token && password != token {
			http.Error(w, "who is "+user+" "+password, http.StatusUnauthorized)
		} else if strings.Contains(r.URL.Path, "echo") {
			http.Error(w, "broke on "+token, http.StatusInternalServerError)
		} else {
			gittest.HTTP(t, f.root).ServeHTTP(w, r)
		}
	}))
	defer server.Close()

	f.options.Repo = server.URL + "/control"
	f.refuses("production", "set git.ca_file")
	f.options.Git.CAFile = f.file("not PEM")
	f.refuses("production", "holds no PEM certificate")
	f.options.Git.CAFile = f.file(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	f.refuses("production", "authentication required")
	f.options.Git.TokenFile = f.file("\ufeff" + token + " \r\n")
	f.deploy("production", "a", "1", "modules/m/f", "module")
	if strayed {
		t.Error("the token went to a module's server")
	}

	f.options.Git.TokenFile = ""
	for _, credentials := range []string{token, "me:" + token} {
		base := strings.Replace(server.URL, "://", "://"+credentials+"@", 1)
		f.options.Repo = base + "/control"
		f.deploy("production", "a", "1")
		for _, path := range []string{"/missing", "/echo"} {
			f.options.Repo = base + path
			if text := f.refuses("production", path) + f.source().String(); strings.Contains(text, token) {
				t.Errorf("the token shows: %s", text)
			}
		}
	}
}

func TestProxy(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("a", "1")
	// The backend answers a request for an absolute URL as a proxy would. Nothing listens on port 1.
	f.options.Repo, f.options.Git.Proxy = "http://127.0.0.1:1/control", f.url
	f.deploy("production", "a", "1")
}

func TestStalledServer(t *testing.T) {
	for _, scheme := range []string{"http", "https", "git", "ssh"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.sshServer() // for its key files
			f.options.Repo, f.options.Git.Timeout = scheme+"://"+gittest.Stalled(t)+"/control", 200*time.Millisecond
			f.refuses("production", "no answer for 200ms")
		})
	}
}

func TestServerStallsInThePack(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("a", rand.Text())
	stall := true
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		gittest.HTTP(t, f.root).ServeHTTP(whole, r)
		if r.Method == http.MethodPost && stall {
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			return
		}
		_, _ = w.Write(whole.Body.Bytes())
	}))
	defer server.Close()
	f.options.Repo, f.options.Git.Timeout = server.URL+"/control", 2*time.Second
	f.refuses("production", "no answer for 2s")
	f.options.Repo, f.options.Git.Timeout = f.url+"/control", time.Minute
	f.deploy("production")
}

func TestSHA256RepositoryIsNamed(t *testing.T) {
	f := newFixture(t)
	f.check(os.RemoveAll(filepath.Join(f.control.Dir, ".git")))
	f.control.Git("init", "-b", "production", "--object-format=sha256")
	f.control.Commit("a", "1")
	f.refuses("production", "SHA-256 repository")
}

func TestSSHKeys(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("a", "1")
	f.options.Repo = f.sshServer() + f.control.Dir
	known, keyFile := f.options.Git.KnownHostsFile, f.options.Git.SSHKeyFile
	lines, err := os.ReadFile(known)
	f.check(err)
	stranger, _ := f.sshKey()

	f.options.Git.KnownHostsFile = f.file("")
	f.refuses("production", "host key is unknown")
	f.options.Git.KnownHostsFile = f.file(strings.Fields(string(lines))[0] + " " + string(ssh.MarshalAuthorizedKey(stranger.PublicKey())))
	f.refuses("production", "not the one in known_hosts")
	f.options.Git.KnownHostsFile = known + ".missing"
	f.refuses("production", "host keys cannot be checked")

	f.options.Git.KnownHostsFile, f.options.Git.SSHKeyFile = known, ""
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SSH_AUTH_SOCK", "")
	f.refuses("production", "there is no SSH key")

	text, err := os.ReadFile(keyFile)
	f.check(err)
	key, err := ssh.ParseRawPrivateKey(text)
	f.check(err)
	ring := agent.NewKeyring()
	f.check(ring.Add(agent.AddedKey{PrivateKey: key}))
	socket, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	f.check(err)
	defer socket.Close()
	go func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			go func() { _ = agent.ServeAgent(ring, conn) }()
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", socket.Addr().String())
	f.deploy("production", "a", "1")

	// A public key, or a locked one, picks its like from the agent.
	signer, err := ssh.NewSignerFromKey(key)
	f.check(err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("secret"))
	f.check(err)
	for _, text := range [][]byte{ssh.MarshalAuthorizedKey(signer.PublicKey()), pem.EncodeToMemory(locked)} {
		f.options.Git.SSHKeyFile = f.file(string(text))
		f.deploy("production", "a", "1")
	}
	f.options.Git.SSHKeyFile = f.file(string(ssh.MarshalAuthorizedKey(stranger.PublicKey())))
	f.refuses("production", "is not a private key")
	f.options.Git.SSHKeyFile = ""

	// Another repository's deploy key logs in, and is then refused.
	otherKey, otherFile := f.sshKey()
	f.deployKeys.Store(string(otherKey.PublicKey().Marshal()), true)
	text, err = os.ReadFile(otherFile)
	f.check(err)
	other, err := ssh.ParseRawPrivateKey(text)
	f.check(errors.Join(err, ring.RemoveAll(), ring.Add(agent.AddedKey{PrivateKey: other})))
	f.refuses("production", "this key opens another repository")
	f.check(ring.Add(agent.AddedKey{PrivateKey: key}))
	f.deploy("production", "a", "1")
}

func TestSSHCertificate(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("a", "1")
	f.options.Repo = f.sshServer() + f.control.Dir
	text, err := os.ReadFile(f.options.Git.SSHKeyFile)
	f.check(err)
	authority, err := ssh.ParsePrivateKey(text)
	f.check(err)
	key, keyFile := f.sshKey()
	f.options.Git.SSHKeyFile = keyFile
	f.refuses("production", "unable to authenticate")
	certificate := &ssh.Certificate{Key: key.PublicKey(), CertType: ssh.UserCert, ValidPrincipals: []string{"git"}, ValidBefore: ssh.CertTimeInfinity}
	f.check(certificate.SignCert(rand.Reader, authority))
	f.check(os.WriteFile(keyFile+"-cert.pub", ssh.MarshalAuthorizedKey(certificate), 0o600))
	f.deploy("production", "a", "1")
}

func TestSSHHostCertificate(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("a", "1")
	f.hostAuthority, _ = f.sshKey()
	server := f.sshServer()
	f.options.Repo = server + f.control.Dir
	stranger, _ := f.sshKey()
	authority := string(ssh.MarshalAuthorizedKey(f.hostAuthority.PublicKey()))

	f.options.Git.KnownHostsFile = f.file("@cert-authority 127.0.0.* " + authority)
	f.deploy("production", "a", "1")
	f.options.Git.KnownHostsFile = f.file("@cert-authority * " + string(ssh.MarshalAuthorizedKey(stranger.PublicKey())))
	f.refuses("production", "no authorities")
	f.options.Git.KnownHostsFile = f.file("@cert-authority * " + authority + "@revoked * " + authority)
	f.refuses("production", "revoked")
	f.options.Git.KnownHostsFile = f.file("@cert-authority * " + authority)
	f.options.Repo = strings.Replace(f.options.Repo, "127.0.0.1", "localhost", 1)
	f.refuses("production", "principal")
}

func TestSSHAddressesAndKnownHostsAsOpenSSHReadsThem(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("a", "1")
	_, port, err := net.SplitHostPort(strings.TrimPrefix(f.sshServer(), "ssh://git@"))
	f.check(err)
	line, err := os.ReadFile(f.options.Git.KnownHostsFile)
	f.check(err)
	_, hostKey, _ := strings.Cut(string(line), " ")
	stranger, _ := f.sshKey()
	f.options.Git.KnownHostsFile = f.file("127.0.0.1,localhost " + hostKey)
	for _, form := range []string{"ssh://git@LOCALHOST:PORT", "git@[127.0.0.1:PORT]:", "[git@127.0.0.1:PORT]:"} {
		f.options.Repo = strings.Replace(form, "PORT", port, 1) + f.control.Dir
		f.deploy("production", "a", "1")
	}
	// A key that is listed for the port leaves none without it a say.
	f.options.Git.KnownHostsFile = f.file("127.0.0.1 " + hostKey + "[127.0.0.1]:" + port + " " + string(ssh.MarshalAuthorizedKey(stranger.PublicKey())))
	f.refuses("production", "not the one in known_hosts")
}

func closeAtOnce(net.Conn) {}

func (f *fixture) sshKey() (ssh.Signer, string) {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	f.check(err)
	signer, err := ssh.NewSignerFromKey(key)
	f.check(err)
	block, err := ssh.MarshalPrivateKey(key, "")
	f.check(err)
	return signer, f.file(string(pem.EncodeToMemory(block)))
}

// sshServer runs git-upload-pack behind SSH, and gives the host its keys. The server has
// an ECDSA key too, which a client prefers unless it goes by what known_hosts lists.
func (f *fixture) sshServer() string {
	client, keyFile := f.sshKey()
	host, _ := f.sshKey()
	curve, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	f.check(err)
	unlisted, err := ssh.NewSignerFromKey(curve)
	f.check(err)
	server := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if _, isAnothers := f.deployKeys.Load(string(key.Marshal())); isAnothers {
			return &ssh.Permissions{}, nil
		}
		if certificate, ok := key.(*ssh.Certificate); ok {
			key = certificate.SignatureKey
		}
		if !bytes.Equal(key.Marshal(), client.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	server.AddHostKey(unlisted)
	server.AddHostKey(host)
	if f.hostAuthority != nil {
		certificate := &ssh.Certificate{Key: host.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"127.0.0.1"}, ValidBefore: ssh.CertTimeInfinity}
		f.check(certificate.SignCert(rand.Reader, f.hostAuthority))
		certified, err := ssh.NewCertSigner(certificate, host)
		f.check(err)
		server.AddHostKey(certified)
	}
	address := gittest.Listen(f, func(conn net.Conn) {
		session, channels, requests, err := ssh.NewServerConn(conn, server)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for opening := range channels {
			if channel, requests, err := opening.Accept(); err == nil {
				uploadPack(channel, requests, session.Permissions != nil)
			}
		}
	})
	f.options.Git.SSHKeyFile = keyFile
	f.options.Git.KnownHostsFile = f.file(knownhosts.Line([]string{address}, host.PublicKey()) + "\n")
	return "ssh://git@" + address
}

func uploadPack(channel ssh.Channel, requests <-chan *ssh.Request, refuse bool) {
	defer channel.Close()
	request := <-requests
	for request.Type != "exec" { // so this server speaks the older protocol
		_ = request.Reply(false, nil)
		request = <-requests
	}
	_ = request.Reply(true, nil)
	if refuse {
		_, _ = io.WriteString(channel.Stderr(), "ERROR: this key opens another repository\n")
		return
	}
	cmd := exec.Command("git", "upload-pack", strings.Split(string(request.Payload), "'")[1])
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	stdin, _ := cmd.StdinPipe()
	go func() {
		_, _ = io.Copy(stdin, channel)
		_ = stdin.Close()
	}()
	_ = cmd.Run()
	_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
}
