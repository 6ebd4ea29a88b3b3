// Package archive is the archive module's type: a file that is fetched, checked and unpacked.
package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the archive type.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"curl", "wget", "ruby"}}
}

type archive struct {
	decl                      *resource.Decl
	path, source              string
	into, creates             string
	algorithm, sum, sumSource string
	present, verify           bool
	extract, cleanup          bool
}

func declare(d *resource.Decl) resource.Resource {
	flag := func(name, fallback string) bool { return d.Enum(name, fallback) == "true" }
	a := &archive{
		decl: d, path: d.Name(), source: d.StringOr("source", d.String("url")), creates: d.String("creates"),
		into:      d.StringOr("target", d.String("extract_path")),
		algorithm: d.Enum("digest_type", d.Enum("checksum_type", "none")),
		sum:       d.StringOr("digest_string", d.String("checksum")), sumSource: d.StringOr("digest_url", d.String("checksum_url")),
		present: d.Enum("ensure", "present") == "present", verify: flag("checksum_verify", "true"),
		extract: flag("extract", "false"), cleanup: flag("cleanup", "true"),
	}
	switch a.sum {
	case "true", "false":
		a.sum, a.verify = "", d.Enum("checksum_verify", a.sum) == "true"
	case "", "undef":
		a.sum = ""
	default:
		if hexWord(a.sum, 5) == "" {
			d.Failf("checksum", "Invalid value %q. It must be a digest in hexadecimal.", a.sum)
		}
	}
	isURL := slices.ContainsFunc([]string{"puppet", "http", "ftp", "file", "s3", "gs"}, func(scheme string) bool { return strings.HasPrefix(a.source, scheme) })
	switch {
	case !filepath.IsAbs(a.path):
		d.Failf("path", "archive path must be absolute: %s", a.path)
	case a.into != "" && !filepath.IsAbs(a.into):
		d.Failf("extract_path", "archive extract_path must be absolute: %s", a.into)
	case d.Has("temp_dir") && !filepath.IsAbs(d.String("temp_dir")):
		d.Failf("temp_dir", "Invalid temp_dir %s", d.String("temp_dir"))
	case a.source != "" && !isURL && !filepath.IsAbs(a.source):
		d.Failf("source", "invalid source url: %s", a.source)
	case d.Has("headers") && d.Value("headers").TypeName() != "Array":
		d.Failf("headers", "headers must be an array")
	}
	d.Enum("proxy_type", "")
	d.Bool("allow_insecure", false)
	return a
}

// hexWord finds the first word of text that could be a digest.
func hexWord(text string, shortest int) string {
	isBreak := func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isBreak) {
		if len(word) >= shortest && len(word) <= 128 && strings.Trim(word, "0123456789abcdef") == "" {
			return word
		}
	}
	return ""
}

func (a *archive) Autorequire(l resource.Links) {
	for _, path := range []string{filepath.Dir(a.path), a.into, "/root/.aws/config", "/root/.aws/credentials"} {
		l.Require("File", path)
	}
	l.Require("Exec", "install_aws_cli")
	l.Require("Exec", "install_gsutil")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (a *archive) Read(context.Context, *host.Host) (*pcore.Hash, error) {
	if exists(a.path) || exists(a.creates) {
		return resource.State("ensure", "present"), nil
	}
	return resource.State("ensure", "absent"), nil
}

// check reports whether the archive on disk is the wanted one, and gives its digest if there is one to compare.
func (a *archive) check(ctx context.Context, h *host.Host) (good bool, sum string, err error) {
	if a.algorithm == "none" {
		return true, "", nil
	}
	f, err := host.OpenFile(a.path)
	if err != nil {
		return false, "", err
	}
	defer func() { _ = f.Close() }()
	digest := newDigest(a.algorithm)
	if _, err := io.Copy(digest, f); err != nil {
		return false, "", err
	}
	sum = fmt.Sprintf("%x", digest.Sum(nil))
	err = a.learnSum(ctx, h)
	return strings.EqualFold(sum, a.sum), sum, err
}

func (a *archive) Plan(ctx context.Context, h *host.Host) (changes []resource.Change, err error) {
	h.Mask.Add(a.decl.String("password"))
	onDisk, unpacked := exists(a.path), exists(a.creates)
	good, sum := unpacked, ""
	if onDisk {
		if good, sum, err = a.check(ctx, h); err != nil {
			return nil, err
		}
	}
	var c resource.Change
	switch {
	case !a.present && good && onDisk:
		c = resource.Removal(func(context.Context) error { return h.Remove(a.path) })
		c.Message = "remove archive: " + a.path + " "
	case a.present && !good:
		c = resource.Creation(func(ctx context.Context) error { return a.create(ctx, h) })
		c.Message, c.Secret = a.creation(sum), a.decl.Sensitive("source") || a.decl.Sensitive("url")
	case a.present && a.extract && a.creates != "" && !unpacked:
		c = resource.Change{
			Property: "creates", From: "'archive not extracted'", To: fmt.Sprintf("extracting in %s to create %s", a.into, a.creates),
			Do: func(ctx context.Context) error { return a.expand(ctx, h) },
		}
	default:
		return nil, nil
	}
	return []resource.Change{c}, nil
}

func (a *archive) creation(oldSum string) string {
	if oldSum != "" {
		return fmt.Sprintf("replace archive: %s from (%s)%s to (%[2]s)%[4]s", a.path, a.algorithm, oldSum, a.sum)
	}
	extraction, cleanup := "", "without cleanup"
	if a.extract {
		extraction = "and extracted in " + a.into
	}
	if a.cleanup {
		cleanup = "with cleanup"
	}
	return fmt.Sprintf("download archive from %s to %s %s %s", withoutPassword(a.source), a.path, extraction, cleanup)
}

func (a *archive) create(ctx context.Context, h *host.Host) error {
	if err := a.fetch(ctx, h); err != nil || !a.extract {
		return err
	}
	err := a.expand(ctx, h)
	if a.cleanup {
		err = errors.Join(err, h.Remove(a.path))
	}
	return err
}

// Touches gives the archive, and where it is unpacked.
func (a *archive) Touches(resource.Survey) []resource.Touch {
	touches := resource.PassivePaths(a.path, a.creates)
	if a.extract && a.into != "" {
		touches = append(touches, resource.Touch{Path: a.into, Below: resource.Everything, Passive: true})
	}
	return touches
}
