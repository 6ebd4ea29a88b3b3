package policy

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"

	"example.com/pullet/internal/identity"
)

// RepoPath is a file of the control repo, from its top.
type RepoPath string

// UnmarshalText reads a path.
func (p *RepoPath) UnmarshalText(text []byte) error {
	*p = RepoPath(text)
	if !fs.ValidPath(string(text)) || string(text) == "." {
		return fmt.Errorf("%q is not a path from the top of the repo, such as certs/ca.pem", text)
	}
	return nil
}

// AuthorityFiles are the files of the repo that a policy's CA is made from. A host saves them with the policy.
type AuthorityFiles struct {
	CA      identity.File `json:"ca,omitzero"`
	CRL     identity.File `json:"crl,omitzero"`
	Mapping identity.File `json:"mapping,omitzero"`
}

// Authority is the fleet's CA.
type Authority struct {
	*identity.Authority
	Files  AuthorityFiles
	Digest [sha256.Size]byte // of the files
}

// ReadAuthority reads the files that the policy names. read gives nil for one that is not in the repo.
func (p *Policy) ReadAuthority(read func(path string) ([]byte, error)) error {
	if p.Mesh.CA == "" {
		return nil
	}
	var files AuthorityFiles
	for _, wanted := range []struct {
		key  string // "" if the file may be missing
		path RepoPath
		into *identity.File
	}{{"mesh.ca", p.Mesh.CA, &files.CA}, {"mesh.crl", p.Mesh.CRL, &files.CRL}, {"", identity.MappingFile, &files.Mapping}} {
		if wanted.path == "" {
			continue
		}
		data, err := read(string(wanted.path))
		switch {
		case err != nil:
			return err
		case data != nil:
			*wanted.into = identity.File{Name: string(wanted.path), Data: data}
		case wanted.key != "":
			return fmt.Errorf("%s names %s, which is not in the repo", wanted.key, wanted.path)
		}
	}
	return p.SetAuthority(files)
}

// SetAuthority completes a policy that names a CA, before it is shared.
func (p *Policy) SetAuthority(files AuthorityFiles) error {
	parsed, err := identity.ParseAuthority(files.CA, files.CRL, files.Mapping)
	if err != nil {
		return err
	}
	all, err := json.Marshal(files)
	p.Authority = &Authority{Authority: parsed, Files: files, Digest: sha256.Sum256(all)}
	return err
}

// Same reports whether two policies were read from the same bytes.
func (p *Policy) Same(other *Policy) bool {
	if p.Authority == nil || other.Authority == nil {
		return p.Authority == other.Authority && string(p.Source) == string(other.Source)
	}
	return p.Authority.Digest == other.Authority.Digest && string(p.Source) == string(other.Source)
}
