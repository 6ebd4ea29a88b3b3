package mesh

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh/internal/secret"
)

// OperatorKeyFile returns where Init puts the first operator's private key.
func (c Config) OperatorKeyFile() string { return filepath.Join(c.Dir, operatorFile) }

// Init founds a mesh: it writes the secret file and an operator's key, and makes
// this host warm. A Node that is already open notices. If there is a secret
// already, Init changes nothing and its error matches fs.ErrExist.
func Init(cfg Config) error {
	switch _, err := secret.Read(cfg.SecretFile); {
	case err == nil:
		return fmt.Errorf("%s holds a mesh's secret: %w", cfg.SecretFile, fs.ErrExist)
	case !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("refusing to overwrite the secret file: %w", err)
	}
	public, private, _ := ed25519.GenerateKey(nil) // it never fails
	block, err := ssh.MarshalPrivateKey(private, "pullet operator, made on "+cfg.Name)
	if err != nil {
		return err
	}
	// The secret goes last: until it is there, Init can be run again.
	file := secret.File{Founder: public, Key: secret.NewKey(1)}
	if err := os.MkdirAll(filepath.Dir(cfg.SecretFile), 0o755); err != nil {
		return err
	}
	if err := declareWarm(cfg, file); err != nil {
		return err
	}
	// An earlier mesh's key may be the only one that can still give it orders.
	if err := os.Rename(cfg.OperatorKeyFile(), cfg.OperatorKeyFile()+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := atomicfile.Write(cfg.OperatorKeyFile(), pem.EncodeToMemory(block), 0o600); err != nil {
		return err
	}
	return atomicfile.Write(cfg.SecretFile, file.Encode(), 0o600)
}

// DeclareWarm makes this host warm with what it holds, in the mesh that its secret
// names. It is the way out when no warm host is left.
func DeclareWarm(cfg Config) error {
	file, err := secret.Read(cfg.SecretFile)
	if err != nil {
		return err
	}
	return declareWarm(cfg, file)
}

func declareWarm(cfg Config, file secret.File) error {
	if err := os.MkdirAll(cfg.Dir, 0o700); err != nil {
		return err
	}
	return atomicfile.WriteJSON(filepath.Join(cfg.Dir, warmFile), warmState{stateVersion, file.Mesh()})
}
