package gitsync

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

	// A revocation counts wherever it stands, as a certificate alone or in a later export.
	fingerprint := strings.Split(strings.Split(run("gpg", "--with-colons", "-k", "two@example.test"), "fpr:::::::::")[1], ":")[0]
	stored, err := os.ReadFile(filepath.Join(home, "openpgp-revocs.d", fingerprint+".rev"))
	f.check(err)
	certificate := string(stored[strings.Index(string(stored), "-----BEGIN"):])
	run("gpg", "--import", f.file(certificate))
	revoked := run("gpg", "--armor", "--export", "two@example.test")
	others, err := filepath.Glob(filepath.Join(home, "openpgp-revocs.d", "*"))
	f.check(err)
	other, err := os.ReadFile(slices.DeleteFunc(others, func(path string) bool { return strings.Contains(path, fingerprint) })[0])
	f.check(err)
	binary := func(text string) string {
		return run("gpg", "--output", "-", "--dearmor", f.file(text[strings.Index(text, "-----BEGIN"):]))
	}
	afterAnother := run("gpg", "--output", "-", "--enarmor", f.file(binary(string(other))+binary(certificate)))
	afterAnother = strings.ReplaceAll(afterAnother, "ARMORED FILE", "PUBLIC KEY BLOCK")
	for _, text := range []string{keys["two"] + revoked, revoked + keys["two"], keys["two"] + certificate, keys["two"] + afterAnother} {
		f.options.Signers = f.file(text)
		f.refuses("production", "is revoked")
	}

	// A key's expiry is held against the time of the signature.
	signAt := func(day string) {
		f.check(os.WriteFile(filepath.Join(home, "gpg.conf"), []byte("faked-system-time "+day+"T000000\n"), 0o600))
		f.control.Git("commit", "--amend", "--no-edit", "-Sold@example.test")
	}
	run("gpg", "--faked-system-time", "20200101T000000", "--batch", "--passphrase", "", "--quick-generate-key", "old@example.test", "ed25519", "sign", "30d")
	expiring := run("gpg", "--armor", "--export", "old@example.test")
	f.options.Signers = f.file(expiring)
	signAt("20200110")
	f.deploy("production")
	old := strings.Split(strings.Split(run("gpg", "--with-colons", "-k", "old@example.test"), "fpr:::::::::")[1], ":")[0]
	run("gpg", "--quick-set-expire", old, "never")
	signAt("20210101")
	f.refuses("production", "had expired")
	extended := run("gpg", "--armor", "--export", "old@example.test")
	f.options.Signers = f.file(expiring + extended)
	f.deploy("production")
	// The owner's last word counts, also where it shortens the key's life.
	run("gpg", "--faked-system-time", "20200301T000000", "--quick-set-expire", old, "1d")
	f.options.Signers = f.file(extended + run("gpg", "--armor", "--export", "old@example.test"))
	f.refuses("production", "had expired")
}
