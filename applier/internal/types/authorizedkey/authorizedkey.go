// Package authorizedkey is the ssh_authorized_key type: a key that may log in as a user.
package authorizedkey

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/types/sshkey"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the ssh_authorized_key type. It has no default file, so it lists nothing.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"parsed"}, List: format.List}
}

// inHome is where a key goes that names no target.
const inHome = ".ssh/authorized_keys"

type key struct {
	*entries.Entry
	user   string
	target string // as declared; "" is in the user's home
	asUser bool
	// byUser holds the declared targets of all the catalog's keys, once it is ordered.
	byUser map[string]*entries.Targets
	// problem is a value that Puppet accepts but that would smuggle another key onto the line.
	problem error
}

func declare(d *resource.Decl) resource.Resource {
	k := &key{Entry: entries.New(format, d, d.Name()), user: d.String("user"), asUser: d.Bool("drop_privileges", true)}
	k.Store = k.store
	if k.Target != "absent" {
		k.target = k.Target
	}
	if old, ok := d.Impl.(*key); ok { // its Deferred values have just been resolved
		k.enlist(old.byUser)
	}
	if k.user == "" && k.target == "" {
		d.Failf("", "Attribute 'user' or 'target' is mandatory")
	}
	if name := d.String("type"); name != "" {
		full, known := algorithm(name)
		if !known {
			d.Failf("type", sshkey.InvalidAlgorithm, name)
		}
		k.Wants = append(k.Wants, entries.Want{Name: "type", Value: pcore.String(full)})
	}
	if text, _ := k.WantText("key", ""); strings.ContainsAny(text, entries.Spaces) {
		d.Failf("key", "Key must not contain whitespace: %s", text)
	}
	k.wantOptions(d.Strings("options"))
	return k
}

// wantOptions follows Puppet: no options clears them, and an empty list leaves them as they are.
func (k *key) wantOptions(options []string) {
	if options == nil || len(options) == 1 && options[0] == "absent" {
		k.Wants = append(k.Wants, entries.Want{Name: "options"})
		return
	}
	for _, option := range options {
		k.Forbid("options", option, "")
		first, _, _ := strings.Cut(option, "\n")
		name, value, hasValue := strings.Cut(first, "=")
		if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" ||
			hasValue && (len(value) < 2 || value[0] != '"' || !strings.HasSuffix(option, `"`) && !strings.HasSuffix(value, `"`)) {
			k.Decl.Failf("options", `Option %s is not valid. A single option must either be of the form 'option' or 'option="value"'. `+
				"Multiple options must be provided as an array", option)
		}
		if _, rest := cutOptions(option + " ."); rest != "." && first == option {
			k.problem = errors.New(`an option's quotes must be balanced, with a backslash before any quote inside them`)
		}
	}
	if len(options) > 0 {
		k.Wants = append(k.Wants, entries.Want{Name: "options", Value: pcore.Strings(options), Same: func(is pcore.Value) bool {
			return is != nil && entries.Attrs{"": is}.Text("", ",") == strings.Join(options, ",")
		}})
	}
}

func (k *key) Autorequire(l resource.Links) {
	k.Entry.Autorequire(l)
	type byUser struct{}
	k.enlist(resource.Shared(l, byUser{}, func() map[string]*entries.Targets { return map[string]*entries.Targets{} }))
	l.Require("User", k.user)
}

func (k *key) enlist(byUser map[string]*entries.Targets) {
	if byUser == nil {
		return
	}
	k.byUser = byUser
	if byUser[k.user] == nil {
		byUser[k.user] = &entries.Targets{}
	}
	byUser[k.user].Add(k.target)
}

// file gives the path for a declared target of this key's user. It is "" while the user does not exist.
func (k *key) file(h *host.Host, target string) string {
	if target != "" {
		return target
	}
	if u, ok := h.User(k.user); ok {
		return filepath.Join(u.Home, inHome)
	}
	return ""
}

// locate settles the file, now that the account may exist. A key moves only between the files of one user.
func (k *key) locate(h *host.Host) {
	k.Target = k.file(h, k.target)
	k.Elsewhere = func() (files []string) {
		for _, target := range k.byUser[k.user].List() {
			files = append(files, k.file(h, target))
		}
		return files
	}
}

func (k *key) Read(ctx context.Context, h *host.Host) (*pcore.Hash, error) {
	k.locate(h)
	return k.Entry.Read(ctx, h)
}

func (k *key) Plan(ctx context.Context, h *host.Host) ([]resource.Change, error) {
	if k.problem != nil {
		return nil, k.problem
	}
	k.locate(h)
	return k.Entry.Plan(ctx, h)
}

func (k *key) store(_ context.Context, h *host.Host, path, text string) error {
	if k.user == "" {
		return errors.New("Cannot write SSH authorized keys without user")
	}
	u, ok := h.User(k.user)
	if !ok {
		return fmt.Errorf("User '%s' does not exist", k.user)
	}
	private := host.Perm{Mode: new(uint32(0o600))}
	if !k.asUser {
		if !trusted(filepath.Dir(path)) {
			return errors.New("drop_privileges is false but the target path is not trusted")
		}
		private.UID = &u.UID
		if g, ok := h.Group(u.Name); ok {
			private.GID = &g.GID
		}
		return h.WriteFile(path, []byte(text), private)
	}
	return writeAs(h, k.user, path, text, private)
}

// writeAs lets the user's own rights decide what is written, so that their links and renames gain them nothing.
func writeAs(h *host.Host, user, path, text string, perm host.Perm) error {
	defer h.Changed()
	var e host.Entry
	err := h.AsUser(user, "", func() (err error) {
		err = h.Mkdir(filepath.Dir(path), host.Perm{Mode: new(uint32(0o700))})
		if err == nil {
			e, err = host.Locate(path, true)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer e.Close()
	replace := func() error { return e.Replace(strings.NewReader(text), perm, nil) }
	var old unix.Stat_t
	err = h.AsUser(user, "", func() error {
		f, err := e.Open(unix.O_WRONLY)
		if err != nil {
			return err
		}
		return errors.Join(unix.Fstat(int(f.Fd()), &old), f.Close())
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Root replaces the user's own file: they may be unable to keep its group, or to rename in
	// its folder, as in /etc/ssh/keys. On NFS it is root who may not.
	if uid, _ := h.UID(user); err == nil && int(old.Uid) == uid {
		if err := replace(); !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return h.AsUser(user, "", replace)
}

// trusted reports whether dir and its parents below the top level are ours alone to write.
func trusted(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	for ; filepath.Dir(dir) != "/" && filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		var st unix.Stat_t
		if unix.Stat(dir, &st) != nil || int(st.Uid) != os.Geteuid() || st.Mode&0o022 != 0 {
			return false
		}
	}
	return true
}

// Touches gives the key's file.
func (k *key) Touches(s resource.Survey) []resource.Touch {
	if k.target != "" {
		return resource.Paths(k.target)
	}
	return resource.Paths(filepath.Join(Home(s, k.user), inHome))
}

// Home gives a user's home as the host has it, or else as the catalog declares it, or else where it usually is.
func Home(s resource.Survey, user string) string {
	if s.Host != nil {
		if u, ok := s.Host.User(user); ok {
			return u.Home
		}
	}
	if declared := s.Find("User", user); declared != nil && declared.String("home") != "" {
		return declared.String("home")
	}
	if user == "root" {
		return "/root"
	}
	return "/home/" + user
}
