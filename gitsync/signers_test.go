package gitsync

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/gittest"
)

func TestSSHSignatures(t *testing.T) {
	f := newFixture(t)
	gittest.Need(t, "ssh-keygen")
	trusted, trustedFile := f.sshKey()
	_, strangerFile := f.sshKey()
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(trusted.PublicKey())))
	f.options.Signers = f.file("\ufeff# operators\r\n\r\nops@example.test " + key + " \r\n")

	unsigned := f.control.Commit("a", "1")
	f.refuses("production", "is not signed")
	if _, err := f.source().ReadFile(t.Context(), unsigned, "a"); err == nil {
		t.Error("a file of an unsigned commit was read")
	}
	f.control.Git("config", "gpg.format", "ssh")
	f.control.Git("commit", "--amend", "--no-edit", "-S"+strangerFile)
	f.refuses("production", "not among the signers")
	f.control.Git("commit", "--amend", "--no-edit", "-S"+trustedFile)
	f.deploy("production", "a", "1")

	for options, phrase := range map[string]string{
		`namespaces="file"`:        "not among the signers",
		`namespaces="*,!git"`:      "not among the signers",
		`valid-before="20200101Z"`: "not among the signers",
		`valid-after="29990101"`:   "not among the signers",
		`cert-authority`:           "not among the signers",
		`valid-after="soon"`:       "line 1",
	} {
		f.options.Signers = f.file("ops@example.test " + options + " " + key)
		f.refuses("production", phrase) // although the snapshot is already there
	}

	f.options.Signers = f.file(`"ops@example.test" namespaces="git",valid-after="20200101" ` + key)
	f.deploy("production")
	altered := strings.Replace(f.control.Git("cat-file", "commit", "HEAD"), "Change", "Forged", 1) + "\n"
	f.control.Git("update-ref", "HEAD", f.control.Pipe(altered, "hash-object", "-t", "commit", "-w", "--stdin"))
	f.refuses("production", "signature is wrong")
}

func TestPGPSignatures(t *testing.T) {
	f := newFixture(t)
	gittest.Need(t, "gpg")
	home, err := os.MkdirTemp("", "gpg") // short, for the agent's socket
	f.check(err)
	f.control.Env = []string{"GNUPGHOME=" + home}
	run := func(program string, args ...string) string {
		out, err := exec.Command(program, append([]string{"--homedir", home}, args...)...).Output()
		f.check(err)
		return string(out)
	}
	defer os.RemoveAll(home)
	defer run("gpgconf", "--kill", "gpg-agent")
	keys := map[string]string{}
	for _, name := range []string{"one", "two", "stranger"} {
		run("gpg", "--batch", "--passphrase", "", "--quick-generate-key", name+"@example.test", "ed25519")
		keys[name] = run("gpg", "--armor", "--export", name+"@example.test")
	}
	f.options.Signers = f.file(keys["one"] + keys["two"])
	f.control.Commit("a", "1")
	f.control.Git("commit", "--amend", "--no-edit", "-Sstranger@example.test")
	f.refuses("production", "no listed key")
	f.control.Git("commit", "--amend", "--no-edit", "-Stwo@example.test")
	f.deploy("production", "a", "1")
}
