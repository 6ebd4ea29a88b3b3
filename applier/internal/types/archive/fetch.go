package archive

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pullet/applier/internal/host"
)

const (
	commandTimeout = time.Hour
	maxSumFile     = 1 << 20
)

func newDigest(algorithm string) hash.Hash {
	switch algorithm {
	case "md5":
		return md5.New()
	case "sha1":
		return sha1.New()
	case "sha384":
		return sha512.New384()
	case "sha512":
		return sha512.New()
	}
	return sha256.New()
}

func withoutPassword(address string) string {
	if u, err := url.Parse(address); err == nil && u.User != nil {
		return u.Redacted()
	}
	return address
}

// learnSum fetches the digest from checksum_url, unless it is known.
func (a *archive) learnSum(ctx context.Context, h *host.Host) error {
	if a.sum != "" || a.sumSource == "" {
		return nil
	}
	r, err := a.open(ctx, h, a.sumSource)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(r, maxSumFile))
	a.sum = hexWord(string(text), 32)
	if err == nil && a.sum == "" {
		err = fmt.Errorf("%s holds no checksum", withoutPassword(a.sumSource))
	}
	return errors.Join(err, r.Close())
}

// verifier turns the end of a stream into an error if its digest is wrong, so that it never takes the archive's name.
type verifier struct {
	io.Reader
	digest hash.Hash
	wanted string
}

func (v verifier) Read(p []byte) (int, error) {
	n, err := v.Reader.Read(p)
	v.digest.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if sum := fmt.Sprintf("%x", v.digest.Sum(nil)); !strings.EqualFold(sum, v.wanted) {
			return n, fmt.Errorf("Download file checksum mismatch (expected: %s actual: %s)", v.wanted, sum)
		}
	}
	return n, err
}

func (a *archive) fetch(ctx context.Context, h *host.Host) error {
	if dir := a.decl.String("temp_dir"); dir != "" && !exists(dir) {
		return fmt.Errorf("Temporary directory %s doesn't exist", dir)
	}
	if a.source == "" {
		return errors.New("Unable to fetch archive, the source parameter is not set")
	}
	source, err := a.open(ctx, h, a.source)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsAbs(a.source) {
		return fmt.Errorf("Source file: %s does not exist", a.source)
	} else if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	perm := host.Perm{}
	if f, ok := source.(*os.File); ok && !strings.HasPrefix(a.source, "puppet") {
		if info, err := f.Stat(); err == nil {
			perm.Mode = new(uint32(info.Mode().Perm() &^ 0o022)) // a copy is no more open than its original
		}
	}
	var content io.Reader = source
	if a.verify && a.algorithm != "none" {
		if err := a.learnSum(ctx, h); err != nil {
			return err
		}
		content = verifier{source, newDigest(a.algorithm), a.sum}
	}
	if err := makeParents(h, a.path); err != nil {
		return err
	}
	return h.WriteFrom(a.path, content, perm)
}

func makeParents(h *host.Host, path string) error {
	dir := filepath.Dir(path)
	if exists(dir) {
		return nil
	}
	if err := makeParents(h, dir); err != nil {
		return err
	}
	return h.Mkdir(dir, host.Perm{})
}

func (a *archive) open(ctx context.Context, h *host.Host, address string) (io.ReadCloser, error) {
	scheme, _, _ := strings.Cut(address, ":")
	d := a.decl
	switch options := d.Has("download_options") && d.String("provider") != "ruby"; {
	case scheme == "s3" || scheme == "gs" || scheme == "ftp" || options && host.IsHTTP(address):
		return a.openWithTool(ctx, h, scheme, address)
	case !host.IsHTTP(address):
		return h.OpenSource(ctx, address)
	}
	request := http.Request{Header: http.Header{}}
	for _, line := range d.Strings("headers") {
		name, value, _ := strings.Cut(line, ":")
		request.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	if d.Has("username") {
		request.SetBasicAuth(d.String("username"), d.String("password"))
	}
	if d.Has("cookie") {
		request.Header.Set("Cookie", d.String("cookie"))
	}
	return host.Download{URL: address, Header: request.Header, Proxy: a.proxy(), Insecure: d.Bool("allow_insecure", false)}.Open(ctx)
}

func (a *archive) proxy() string {
	proxy := a.decl.String("proxy_server")
	if proxy != "" && !strings.Contains(proxy, "://") && a.decl.String("proxy_type") == "https" {
		return "https://" + proxy
	}
	return proxy
}

// openWithTool has another program download into a private folder, which is gone once the file is open.
func (a *archive) openWithTool(ctx context.Context, h *host.Host, scheme, address string) (io.ReadCloser, error) {
	dir, err := os.MkdirTemp(a.decl.String("temp_dir"), "pullet-archive")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file, config := filepath.Join(dir, "download"), filepath.Join(dir, "config")
	var argv []string
	settings := ""
	switch provider := a.decl.String("provider"); {
	case scheme == "s3":
		argv = []string{"aws", "s3", "cp", address, file}
	case scheme == "gs":
		argv = []string{"gsutil", "cp", address, file}
	case provider == "wget" || provider == "" && host.Which("curl") == "" && host.Which("wget") != "":
		argv, settings = []string{"wget", "--config=" + config, "--max-redirect=5", "-O", file, address}, a.toolSettings(false)
	default:
		argv, settings = []string{"curl", "--config", config, "-fsSLg", "--max-redirs", "5", "-o", file, address}, a.toolSettings(true)
	}
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		return nil, err
	}
	_, err = h.Output(ctx, host.Command{
		Argv: slices.Concat(argv, a.decl.Strings("download_options")), Combine: true, Timeout: commandTimeout,
		Secret: withoutPassword(address) != address || a.decl.Sensitive("source") || a.decl.Sensitive("download_options"),
	})
	if err != nil {
		return nil, err
	}
	return os.Open(file)
}

// toolSettings is a configuration file for curl or wget, which keeps credentials off their command lines.
func (a *archive) toolSettings(curl bool) string {
	var b strings.Builder
	set := func(name, value string) {
		if curl {
			value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
		}
		b.WriteString(name + " = " + strings.ReplaceAll(value, "\n", " ") + "\n")
	}
	d := a.decl
	for _, header := range d.Strings("headers") {
		set("header", header)
	}
	if d.Has("cookie") {
		set("header", "Cookie: "+d.String("cookie"))
	}
	switch user, password := d.String("username"), d.String("password"); {
	case user == "":
	case curl:
		set("user", user+":"+password)
	default:
		set("user", user)
		set("password", password)
	}
	switch proxy := a.proxy(); {
	case proxy == "":
	case curl:
		set("proxy", proxy)
	default:
		for _, scheme := range []string{"http", "https", "ftp"} {
			set(scheme+"_proxy", proxy)
		}
	}
	switch {
	case !d.Bool("allow_insecure", false):
	case curl:
		b.WriteString("insecure\n")
	default:
		set("check_certificate", "off")
	}
	return b.String()
}
