package signers

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

const namespace = "git"

// allowed is one line of an allowed_signers file (see ssh-keygen(1)).
type allowed struct {
	principals, namespaces string // pattern lists
	key                    ssh.PublicKey
	authority              bool
	after, before          time.Time
}

func parseAllowed(line string) (allowed, error) {
	entry := allowed{namespaces: "*"}
	end := strings.IndexAny(line, " \t")
	if line[0] == '"' {
		end = strings.Index(line[1:], `"`) + 2
	}
	if end < 1 {
		return entry, errors.New("want 'NAME [OPTIONS] KEY-TYPE KEY'")
	}
	entry.principals = strings.Trim(line[:end], `"`)
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line[end:]))
	if err != nil {
		return entry, errors.New("want 'NAME [OPTIONS] KEY-TYPE KEY', such as 'ops@example.com ssh-ed25519 AAAA…'")
	}
	entry.key = key
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		switch value = strings.Trim(value, `"`); strings.ToLower(name) {
		case "cert-authority":
			entry.authority = true
		case "namespaces":
			entry.namespaces = value
		case "valid-after":
			entry.after, err = parseTime(value)
		case "valid-before":
			entry.before, err = parseTime(value)
		default:
			err = fmt.Errorf("unknown option %q", name)
		}
		if err != nil {
			return entry, err
		}
	}
	return entry, nil
}

func parseTime(text string) (time.Time, error) {
	zone := time.Local
	digits, utc := strings.CutSuffix(text, "Z")
	if utc {
		zone = time.UTC
	}
	const layout = "20060102150405"
	if n := len(digits); n == 8 || n == 12 || n == 14 {
		if t, err := time.ParseInLocation(layout[:n], digits, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time of the form YYYYMMDD[HHMM[SS]][Z]", text)
}

func (l *List) verifySSH(commit *object.Commit) error {
	signature, err := sshsig.Unarmor([]byte(commit.PGPSignature))
	if err != nil {
		return fmt.Errorf("its signature cannot be read: %w", err)
	}
	// As in git, a key's validity is held against the commit's own time.
	if !slices.ContainsFunc(l.ssh, func(a allowed) bool { return a.admits(signature.PublicKey, commit.Committer.When) }) {
		return fmt.Errorf("its key, %s, is not among the signers", ssh.FingerprintSHA256(signature.PublicKey))
	}
	var signed plumbing.MemoryObject
	if err := commit.EncodeWithoutSignature(&signed); err != nil {
		return err
	}
	message, err := signed.Reader()
	if err != nil {
		return err
	}
	if err := sshsig.Verify(message, signature, signature.PublicKey, signature.HashAlgorithm, namespace); err != nil {
		return fmt.Errorf("its signature is wrong: %w", err)
	}
	return nil
}

func (a allowed) admits(key ssh.PublicKey, when time.Time) bool {
	if !matchList(a.namespaces, namespace) || when.Before(a.after) || !a.before.IsZero() && when.After(a.before) {
		return false
	}
	if !a.authority {
		return bytes.Equal(key.Marshal(), a.key.Marshal())
	}
	cert, ok := key.(*ssh.Certificate)
	if !ok || cert.CertType != ssh.UserCert || !bytes.Equal(cert.SignatureKey.Marshal(), a.key.Marshal()) {
		return false
	}
	checker := ssh.CertChecker{Clock: func() time.Time { return when }}
	return slices.ContainsFunc(cert.ValidPrincipals, func(name string) bool {
		return matchList(a.principals, name) && checker.CheckCert(name, cert) == nil
	})
}

// matchList matches OpenSSH's pattern lists, in which "!" vetoes.
func matchList(patterns, name string) bool {
	found := false
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, veto := strings.CutPrefix(pattern, "!")
		if matched, _ := path.Match(pattern, name); matched {
			if veto {
				return false
			}
			found = true
		}
	}
	return found
}
