// Package signers checks that a commit was signed by a listed SSH or PGP key.
package signers

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"
)

const (
	pgpBegin = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	pgpEnd   = "-----END PGP PUBLIC KEY BLOCK-----"
)

// List is the keys that may sign.
type List struct {
	ssh []allowed
	pgp keyring
}

// Load reads a file of allowed_signers lines, armoured PGP keys, or both.
func Load(path string) (*List, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("signers: %w", err)
	}
	list, err := Parse(string(data))
	if err != nil {
		return nil, fmt.Errorf("signers: %s: %w", path, err)
	}
	return list, nil
}

// Parse reads the text of such a file.
func Parse(text string) (*List, error) {
	if strings.Contains(text, "\x00") {
		return nil, errors.New("it is not text: export PGP keys in armour, with 'gpg --export --armor'")
	}
	var list List
	var block strings.Builder
	for n, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		switch {
		case line == pgpBegin || block.Len() > 0:
			block.WriteString(line + "\n")
			if line == pgpEnd {
				if err := list.pgp.add(block.String()); err != nil {
					return nil, fmt.Errorf("the PGP block that ends on line %d cannot be read: %w", n+1, err)
				}
				block.Reset()
			}
		case line != "" && line[0] != '#':
			entry, err := parseAllowed(line)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", n+1, err)
			}
			list.ssh = append(list.ssh, entry)
		}
	}
	if block.Len() > 0 {
		return nil, errors.New("a PGP key block does not end")
	}
	if len(list.ssh)+len(list.pgp.keys) == 0 {
		return nil, errors.New("it lists no key")
	}
	return &list, nil
}

// Verify returns nil if a listed key signed commit.
func (l *List) Verify(commit *object.Commit) error {
	var err error
	switch {
	case commit.PGPSignature == "":
		err = errors.New("it is not signed")
	case strings.HasPrefix(commit.PGPSignature, "-----BEGIN SSH SIGNATURE-----"):
		err = l.verifySSH(commit)
	default:
		err = l.pgp.verify(commit)
	}
	if err != nil {
		return fmt.Errorf("commit %.12s is refused: %w", commit.Hash, err)
	}
	return nil
}
