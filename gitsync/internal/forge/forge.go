// Package forge finds releases through the Puppet Forge's v3 API.
package forge

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"example.com/pullet/gitsync/internal/remote"
)

const maxAnswer = 32 << 20

// Client is one Forge.
type Client struct {
	Access    remote.Access
	URL       string
	TokenFile string
}

// Release is where to get one version of a module. The MD5 counts only where there is no SHA-256.
type Release struct {
	File   string `json:"file_uri"`
	SHA256 string `json:"file_sha256"`
	MD5    string `json:"file_md5"`
}

// Latest gives the current version of a module, named "owner-name".
func (c Client) Latest(ctx context.Context, slug string) (version string, deprecated bool, err error) {
	var module struct {
		Current      struct{ Version string } `json:"current_release"`
		DeprecatedAt *string                  `json:"deprecated_at"`
	}
	if err := c.get(ctx, "modules", slug, &module); err != nil {
		return "", false, err
	}
	if module.Current.Version == "" {
		return "", false, fmt.Errorf("%s has no release on the Forge", slug)
	}
	return module.Current.Version, module.DeprecatedAt != nil, nil
}

// Release looks one version up.
func (c Client) Release(ctx context.Context, slug, version string) (Release, error) {
	var release Release
	err := c.get(ctx, "releases", slug+"-"+version, &release)
	if err == nil && (release.File == "" || release.SHA256+release.MD5 == "") {
		err = fmt.Errorf("the Forge gives no file or no checksum for %s %s", slug, version)
	}
	return release, err
}

func (c Client) get(ctx context.Context, kind, name string, into any) error {
	var body bytes.Buffer
	err := c.Download(ctx, "/v3/"+kind+"/"+url.PathEscape(name), &body, maxAnswer)
	if errors.Is(err, remote.ErrNotFound) {
		return fmt.Errorf("%s is not on the Forge at %s", name, remote.Redact(c.URL))
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(body.Bytes(), into); err != nil {
		return fmt.Errorf("the Forge's answer for %s is not what its API gives: %w", name, err)
	}
	return nil
}

// Download copies a URL, or a path below the Forge's, to w. The token goes only to the Forge.
func (c Client) Download(ctx context.Context, address string, w io.Writer, limit int64) error {
	base := strings.TrimRight(c.URL, "/") + "/"
	if !strings.Contains(address, "://") {
		address = base + strings.TrimLeft(address, "/")
	}
	var authorization string
	if c.TokenFile != "" && strings.HasPrefix(address, base) {
		var err error
		if authorization, err = c.Access.ReadSecret(c.TokenFile); err != nil {
			return err
		}
		if key, err := hex.DecodeString(authorization); err == nil && len(key) == 32 {
			authorization = "Bearer " + authorization
		}
	}
	return c.Access.Download(ctx, address, authorization, w, limit)
}
