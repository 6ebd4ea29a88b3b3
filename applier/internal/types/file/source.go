package file

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/diag"
)

// origin is the source that was found.
type origin struct {
	status
	location string // a local path or a URL
	inModule bool
	target   string // of a link
	checksum string // what an HTTP server said of it, if anything
}

// findSource picks the first source that exists.
func (f *file) findSource(ctx context.Context, h *host.Host) (*origin, error) {
	for _, source := range f.sources {
		o, err := f.describe(ctx, h, source)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil && f.d.Sensitive("source"):
			return nil, errors.New("Could not retrieve file metadata for [redacted]")
		case err != nil:
			return nil, fmt.Errorf("Could not retrieve file metadata for %s: %w", f.shownSources(), err)
		default:
			return o, nil
		}
	}
	return nil, fmt.Errorf("Could not retrieve information from environment %s source(s) %s", h.Environment, f.shownSources())
}

func (f *file) describe(ctx context.Context, h *host.Host, source string) (*origin, error) {
	if host.IsHTTP(source) {
		return f.describeURL(ctx, h, source)
	}
	path, err := h.SourcePath(source)
	if err != nil {
		return nil, err
	}
	if rival := h.RivalSource(source); rival != "" {
		h.Log.Printf(diag.Warning, "%s is taken from %s, but %s differs. Of the two, Puppet took whichever its file system listed first", source, path, rival)
	}
	o := &origin{location: path, inModule: strings.HasPrefix(source, "puppet:")}
	o.status, err = stat(path, f.follow)
	switch {
	case err != nil, o.kind == regular, o.kind == directory:
	case o.kind == absent:
		err = fs.ErrNotExist
	case o.kind == link:
		o.target, err = os.Readlink(path)
	default:
		err = fmt.Errorf("Cannot manage files of type %s", o.kind)
	}
	return o, err
}

// describeURL asks for headers only, and takes the best checksum that they offer.
func (f *file) describeURL(ctx context.Context, h *host.Host, address string) (*origin, error) {
	response, err := h.Request(ctx, http.MethodHead, address)
	if refusal, ok := errors.AsType[*host.StatusError](err); ok && refusal.Code != http.StatusNotFound {
		response, err = h.Request(ctx, http.MethodGet, address) // a signed URL allows only GET
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	offered := map[string]string{}
	if raw, err := base64.StdEncoding.DecodeString(response.Header.Get("Content-MD5")); err == nil {
		offered["md5"] = hex.EncodeToString(raw)
	}
	for _, kind := range []string{"md5", "sha1", "sha256"} {
		if value := response.Header.Get("X-Checksum-" + kind); value != "" {
			offered[kind] = strings.ToLower(value)
		}
	}
	if modified, err := http.ParseTime(response.Header.Get("Last-Modified")); err == nil {
		offered["mtime"] = timestamp(modified.Unix())
	}
	o := &origin{status: status{kind: regular}, location: address}
	for _, kind := range []string{f.checksumKind(), "sha256", "sha1", "md5", "mtime"} {
		if offered[kind] != "" {
			o.checksum = "{" + kind + "}" + offered[kind]
			break
		}
	}
	return o, nil
}
