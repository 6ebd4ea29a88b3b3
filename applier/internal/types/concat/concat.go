// Package concat holds concat_file and concat_fragment, the types behind the concat module.
// A concat_file stands for a file resource, and gives it its content when it is reached.
package concat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// File is the concat_file type.
func File() resource.Type { return resource.Type{New: parseFile} }

// Fragment is the concat_fragment type.
func Fragment() resource.Type { return resource.Type{New: parseFragment} }

type fragment struct {
	resource.Inert
	d                  *resource.Decl
	target, tag, order string
}

func parseFragment(d *resource.Decl) resource.Resource {
	f := &fragment{d: d, target: d.String("target"), tag: d.String("tag"), order: d.StringOr("order", "10")}
	switch d.Value("content").(type) {
	case pcore.String, pcore.Binary:
	default:
		if d.Has("content") {
			d.Failf("content", "Content must be a String")
		}
	}
	switch {
	case strings.ContainsAny(f.order, ":\n/"):
		d.Failf("order", `Order cannot contain '/', ':', or '\n'.`)
	case !d.Has("target") && !d.Has("tag"):
		d.Failf("", "No 'target' or 'tag' set")
	case !d.Has("source") && !d.Has("content"):
		d.Failf("", "Set either 'source' or 'content'")
	case d.Has("source") && d.Has("content"):
		d.Failf("", "Can't use 'source' and 'content' at the same time")
	}
	return f
}

func (f *fragment) Sources() []string { return f.d.Strings("source") }

// Autorequire adds no relationship. It is where a fragment can see that it has no file.
func (f *fragment) Autorequire(l resource.Links) {
	if l.Find("Concat_file", f.target) != nil || f.d.Pending("target") {
		return
	}
	if !fileTags(l)[f.tag] {
		f.d.Logf(diag.Warning, "Target Concat_file with path or title '%s' or tag '%s' not found in the catalog", f.target, f.tag)
	}
}

func (f *fragment) read(ctx context.Context, h *host.Host) (string, error) {
	if f.d.Has("content") {
		return f.d.String("content"), nil
	}
	for _, source := range f.Sources() {
		r, err := h.OpenSource(ctx, source)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", err
		}
		text, err := io.ReadAll(r)
		return string(text), errors.Join(err, r.Close())
	}
	return "", fmt.Errorf("Could not retrieve source(s) %s", strings.Join(f.Sources(), ", "))
}

type file struct {
	resource.Inert
	d                                *resource.Decl
	path, tag, format                string
	absent, numeric                  bool
	newline, force, createsWhenEmpty bool
}

func parseFile(d *resource.Decl) resource.Resource {
	f := &file{
		d: d, path: d.Name(), tag: d.String("tag"), format: d.Enum("format", "plain"),
		absent: d.Enum("ensure", "present") == "absent", numeric: d.Enum("order", "numeric") == "numeric",
		newline: d.Bool("ensure_newline", false), force: d.Bool("force", false), createsWhenEmpty: d.Bool("create_empty_file", true),
	}
	if !filepath.IsAbs(f.path) {
		d.Failf("path", "File paths must be fully qualified, not '%s'", f.path)
	}
	return f
}

func (f *file) takes(part *fragment) bool {
	return part.target == f.path || part.target == f.d.Title || part.tag != "" && part.tag == f.tag
}

func (*file) GeneratesAnywhere() {}

func (f *file) Generate(context.Context, *host.Host, resource.Catalog) ([]*catalog.Resource, error) {
	ensure := "file"
	if f.absent {
		ensure = "absent"
	}
	params := f.d.Pick("owner", "group", "mode", "replace", "backup", "validate_cmd", "show_diff", "selinux_ignore_defaults",
		"seluser", "selrole", "seltype", "selrange", "noop", "schedule", "loglevel", "audit")
	return []*catalog.Resource{resource.Declare("File", f.path, append(params, resource.Attr("ensure", ensure))...)}, nil
}

func (f *file) Expand(ctx context.Context, h *host.Host, r resource.Run) ([]*catalog.Resource, error) {
	target := r.Find("File", f.path)
	if target == nil {
		return nil, nil // Generate has said why
	}
	parts, err := f.fragments(ctx, r)
	if err != nil {
		return nil, err
	}
	texts, secret := make([]string, len(parts)), false
	for i, part := range parts {
		if texts[i], err = part.read(ctx, h); err != nil {
			return nil, err
		}
		if f.newline && !strings.HasSuffix(texts[i], "\n") {
			texts[i] += "\n"
		}
		secret = secret || part.d.Sensitive("")
	}
	text, err := assemble(texts, f.format, f.force)
	if err != nil && secret {
		return nil, fmt.Errorf("the fragments cannot be merged as %s; the reason is withheld, as one is sensitive", f.format)
	} else if err != nil {
		return nil, err
	}
	change := resource.Attr("content", text)
	if secret {
		change.Value = pcore.NewSensitive(change.Value)
	}
	if text == "" && !f.createsWhenEmpty {
		change = resource.Attr("ensure", "absent")
	}
	return []*catalog.Resource{target.Resource}, r.Amend(target, change)
}

// fragments gives the file's fragments in order, with their Deferred values resolved.
func (f *file) fragments(ctx context.Context, r resource.Run) (parts []*fragment, err error) {
	for _, d := range f.candidates(r) {
		if part := d.Impl.(*fragment); f.takes(part) || part.target == "" && d.Pending("target") {
			if err := r.Resolve(ctx, d); err != nil {
				return nil, err
			}
			part = d.Impl.(*fragment)
			if f.takes(part) {
				parts = append(parts, part)
			}
		}
	}
	compare := func(a, b string) int {
		x, xErr := strconv.ParseUint(a, 10, 64)
		y, yErr := strconv.ParseUint(b, 10, 64)
		switch {
		case !f.numeric || xErr != nil && yErr != nil:
			return strings.Compare(a, b)
		case xErr != nil || yErr != nil:
			err = fmt.Errorf("comparison failed: a numeric order cannot place '%s' against '%s'", a, b)
		}
		return cmp.Compare(x, y)
	}
	slices.SortStableFunc(parts, func(a, b *fragment) int {
		if order := compare(a.order, b.order); order != 0 {
			return order
		}
		return compare(a.d.Name(), b.d.Name())
	})
	return parts, err
}

// Touches gives the file, which a generated resource writes.
func (f *file) Touches(resource.Survey) []resource.Touch { return resource.Paths(f.path) }
