package resource

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Bare is the property to give Owner.Log for a message with no path.
const Bare = "-"

// Owner is the engine's side of a Decl.
type Owner interface {
	// Log sends a message under the resource's path, or under one of its properties.
	Log(level diag.Level, property, message string)
	// Level is the resource's loglevel.
	Level() diag.Level
	// Facts are those of the host that the catalog is for.
	Facts() *pcore.Hash
	// Noop reports whether the resource's changes are held back.
	Noop() bool
	// ShowDiff reports whether the run shows diffs.
	ShowDiff() bool
	// Secret reports whether a file that the resource edits holds a secret, or did.
	Secret() bool
}

// Decl gives typed access to one declaration. An accessor that meets a bad value records
// an error and returns its zero value, so New reads straight through without checking.
//
// Values come with Sensitive unwrapped. Until it is resolved, a Deferred value is
// present but undef, and errors about it, or about the whole resource, are dropped.
type Decl struct {
	*catalog.Resource
	Schema *catalog.Schema // nil for a type that is not native
	Impl   Resource        // what New returned
	Owner  Owner
	err    *diag.Error
}

// Err returns the first error that was recorded.
func (d *Decl) Err() error {
	if d.err == nil {
		return nil
	}
	return d.err
}

// Failf records that an attribute is invalid or, given "", that the resource as a whole is.
func (d *Decl) Failf(name, format string, args ...any) {
	if d.err != nil || d.Pending(name) {
		return
	}
	reason := fmt.Sprintf(format, args...)
	if name == "" {
		d.err = diag.Errorf(d.At, "Validation of %s failed: %s", d.Ref, reason)
		return
	}
	if d.Sensitive(name) {
		reason = "the value is not valid, and is not shown as it is sensitive"
	}
	d.err = diag.Errorf(d.At, "Parameter %s failed on %s: %s", name, d.Ref, reason)
}

// Logf logs under the resource's path. Known secrets are masked.
func (d *Decl) Logf(level diag.Level, format string, args ...any) {
	d.Owner.Log(level, "", fmt.Sprintf(format, args...))
}

// Noop reports whether the resource's changes are held back.
func (d *Decl) Noop() bool { return d.Owner.Noop() }

// ShowDiff reports whether the run shows diffs.
func (d *Decl) ShowDiff() bool { return d.Owner.ShowDiff() }

// Fact returns a fact as text, such as Fact("os", "family"), or "".
func (d *Decl) Fact(path ...string) string { return host.Dig(d.Owner.Facts(), path...) }

// Pick returns those of the named attributes that are set, for a generated resource to inherit.
func (d *Decl) Pick(names ...string) []catalog.Param {
	var params []catalog.Param
	for _, p := range d.Params {
		if slices.Contains(names, p.Name) {
			params = append(params, p)
		}
	}
	return params
}

// Bequest returns the metaparameters that a resource passes on to what it purges.
func (d *Decl) Bequest() []catalog.Param {
	return d.Pick("before", "loglevel", "noop", "notify", "require", "schedule", "subscribe")
}

// Has reports whether an attribute is set.
func (d *Decl) Has(name string) bool {
	_, ok := d.Get(name)
	return ok
}

// Pending reports whether an attribute or, given "", any attribute still holds a Deferred.
func (d *Decl) Pending(name string) bool { return d.holds(name, pcore.HasDeferred) }

// Sensitive reports whether an attribute or, given "", any attribute holds a Sensitive value.
func (d *Decl) Sensitive(name string) bool { return d.holds(name, pcore.HasSensitive) }

func (d *Decl) holds(name string, test func(pcore.Value) bool) bool {
	for i := range d.Params {
		p := &d.Params[i]
		if _, plain := p.Value.(pcore.String); !plain && (name == "" || p.Name == name) && test(p.Value) {
			return true
		}
	}
	return false
}

// Value returns an attribute, or Undef.
func (d *Decl) Value(name string) pcore.Value {
	v, set := d.Get(name)
	if _, plain := v.(pcore.String); plain || !set {
		return v // nearly every value
	}
	if pcore.HasDeferred(v) {
		return pcore.Undef
	}
	return pcore.Reveal(v)
}

// Name returns the first namevar, which defaults to the title.
func (d *Decl) Name() string {
	if d.Schema == nil {
		return d.StringOr("name", d.Title)
	}
	for i := range d.Schema.Attributes {
		a := &d.Schema.Attributes[i]
		if !a.Namevar {
			continue
		}
		if d.Has(a.Name) && !d.Pending(a.Name) {
			return d.String(a.Name)
		}
		if d.Schema.Attribute("name") == nil && d.Has("name") {
			return d.String("name") // Puppet takes "name" for any namevar
		}
		if d.Schema.Key != nil {
			name, _ := d.Schema.Key(d.Title).Get(a.Name)
			return name
		}
		break
	}
	return d.Title
}

// String returns an attribute as text, or "". Of an array it takes the first, as Puppet's properties do.
func (d *Decl) String(name string) string { return d.StringOr(name, "") }

// StringOr is String with a default for an attribute that is not set.
func (d *Decl) StringOr(name, fallback string) string {
	v, set := d.Get(name)
	if text, plain := v.(pcore.String); plain {
		return string(text)
	} else if !set {
		return fallback
	}
	v = d.Value(name)
	for {
		list, ok := v.(pcore.Array)
		if !ok {
			break
		}
		if len(list) == 0 {
			return fallback
		}
		v = list[0]
	}
	if v == pcore.Undef {
		return fallback
	}
	return d.text(name, v)
}

func (d *Decl) text(name string, v pcore.Value) string {
	text, ok := Text(v)
	if !ok {
		d.Failf(name, "expected a String, got %s", v.TypeName())
	}
	return text
}

// Strings returns one value or an array of them, flattened. It is nil only if the attribute is not set.
func (d *Decl) Strings(name string) []string {
	v := d.Value(name)
	if text, plain := v.(pcore.String); plain {
		return []string{string(text)}
	} else if v == pcore.Undef {
		return nil
	}
	texts := []string{}
	for _, item := range pcore.Flatten(v) {
		if item != pcore.Undef {
			texts = append(texts, d.text(name, item))
		}
	}
	return texts
}

// Line is String for text that goes on one line of a file: a line break is an error.
func (d *Decl) Line(name string) string {
	text := d.String(name)
	if strings.ContainsAny(text, "\n\r\x00") {
		d.Failf(name, "%s cannot include a newline", name)
	}
	return text
}

// Bool returns an attribute given as true, false, yes or no.
func (d *Decl) Bool(name string, fallback bool) bool {
	if d.Value(name) == pcore.Undef {
		return fallback
	}
	switch text := d.String(name); strings.ToLower(text) {
	case "true", "yes":
		return true
	case "false", "no":
		return false
	default:
		d.Failf(name, "Invalid value %q. Valid values are true, false, yes, no.", text)
		return fallback
	}
}

// Int returns an attribute given as an Integer or as decimal digits.
func (d *Decl) Int(name string, fallback int64) int64 {
	if d.Value(name) == pcore.Undef {
		return fallback
	}
	text := d.String(name)
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		d.Failf(name, "Invalid value %q. It must be an integer.", text)
		return fallback
	}
	return n
}

// Enum returns an attribute that must be one of the Values of its schema.
func (d *Decl) Enum(name, fallback string) string {
	if d.Value(name) == pcore.Undef {
		return fallback
	}
	text, allowed := d.String(name), d.Schema.Attribute(name).Values
	if !slices.Contains(allowed, text) {
		d.Failf(name, "Invalid value %q. Valid values are %s.", text, strings.Join(allowed, ", "))
		return fallback
	}
	return text
}
