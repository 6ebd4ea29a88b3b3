package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// User returns the user type.
func User() resource.Type {
	return resource.Type{New: declareUser, Providers: []string{"useradd"}, Listed: []string{"/etc/passwd"}, List: func(_ context.Context, h *host.Host) ([]resource.Instance, error) {
		return listLocal(h, "passwd", func(name string) *pcore.Hash { return describeUser(h, name) })
	}}
}

type user struct {
	account
	groups                []string // nil if they are not managed
	inclusive, manageHome bool
	keyFiles              []string
}

// ages are the password's limits, with their flags for chage and their columns in /etc/shadow.
var ages = [...]struct {
	property, flag, noun string
	column               int
}{
	{"password_min_age", "-m", "minimum age", 3},
	{"password_max_age", "-M", "maximum age", 4},
	{"password_warn_days", "-W", "warning days", 5},
}

func declareUser(d *resource.Decl) resource.Resource {
	u := &user{
		account: declareAccount(d, "user", entries.DefaultEnsure(d)), groups: d.Strings("groups"),
		inclusive: d.Enum("membership", "minimum") == "inclusive", manageHome: d.Bool("managehome", false), keyFiles: keyFiles(d),
	}
	if u.ensure == "role" {
		d.Failf("ensure", "Provider useradd must have features 'manages_solaris_rbac' to set 'ensure' to 'role'")
	}
	if strings.Contains(d.String("password"), ":") {
		d.Failf("password", "Passwords cannot include ':'")
	}
	for _, age := range ages {
		if d.Has(age.property) && !isNumber(d.String(age.property)) {
			d.Failf(age.property, "Password %s must be provided as a number.", age.noun)
		}
	}
	for _, name := range u.groups {
		switch {
		case isNumber(name):
			d.Failf("groups", "Group names must be provided, not GID numbers.")
		case strings.Contains(name, ","):
			d.Failf("groups", "Group names must be provided as an array, not a comma-separated list.")
		case name == "":
			d.Failf("groups", "Group names must not be empty. For no groups, give an empty array")
		}
	}
	if expiry := d.StringOr("expiry", "absent"); expiry != "absent" && !isDate(expiry) {
		d.Failf("expiry", `Expiry dates must be YYYY-MM-DD or the string "absent"`)
	}
	return u
}

func isDate(text string) bool {
	return len(text) == len(time.DateOnly) && text[4] == '-' && text[7] == '-' && strings.Trim(text[:4]+text[5:7]+text[8:], "0123456789") == ""
}

func (u *user) Autorequire(l resource.Links) {
	for _, gid := range u.decl.Strings("gid") {
		number, err := strconv.Atoi(gid)
		if err != nil {
			l.Require("Group", gid)
			continue
		}
		if title, declared := groupsByGID(l)[number]; declared {
			l.Require("Group", title)
		}
	}
	for _, name := range u.groups {
		l.Require("Group", name)
	}
}

// groupsByGID gives the title of the first group that declares each number.
func groupsByGID(c resource.Catalog) map[int]string {
	type key struct{}
	return resource.Shared(c, key{}, func() map[int]string {
		titles := map[int]string{}
		for _, d := range slices.Backward(c.OfType("Group")) {
			if g, native := d.Impl.(*group); native {
				if gid, err := strconv.Atoi(g.gid); err == nil {
					titles[gid] = d.Title
				}
			}
		}
		return titles
	})
}

// memberships gives the local groups that list a user.
func memberships(h *host.Host, name string) []string {
	type key struct{}
	byUser, _ := host.Cached(h, key{}, func() (map[string][]string, error) {
		byUser := map[string][]string{}
		for _, row := range rows(h, "group") {
			for _, member := range splitNames(row[3]) {
				byUser[member] = append(byUser[member], row[0])
			}
		}
		return byUser, nil
	})
	return slices.Clone(byUser[name])
}

// shadow is a user's line of /etc/shadow, or the name service's. It is nil if there is none, or we may not read it.
type shadow []string

func shadowOf(h *host.Host, name string) shadow {
	type key struct{}
	byName, _ := host.Cached(h, key{}, func() (map[string]shadow, error) {
		byName := map[string]shadow{}
		for _, row := range slices.Backward(rows(h, "shadow")) {
			if len(row) >= 8 {
				byName[row[0]] = row
			}
		}
		return byName, nil
	})
	if byName[name] == nil && os.Geteuid() == 0 {
		const columns = 8
		if row := strings.Split(h.Getent("shadow", name), ":"); len(row) >= columns && row[0] == name {
			byName[name] = row
		}
	}
	return byName[name]
}

// days reads a numeric column, which is -1 when empty.
func (s shadow) days(column int) int {
	if n, err := strconv.Atoi(s[column]); err == nil {
		return n
	}
	return -1
}

func (s shadow) expiry() string {
	const column = 7
	if s == nil || s.days(column) == -1 {
		return "absent"
	}
	return time.Unix(0, 0).UTC().AddDate(0, 0, s.days(column)).Format(time.DateOnly)
}

// describeUser leaves the password out, as its result is printed.
func describeUser(h *host.Host, name string) *pcore.Hash {
	is, ok := h.User(name)
	if !ok {
		return resource.State("ensure", "absent")
	}
	state := resource.State("ensure", "present", "comment", is.Comment, "home", is.Home, "shell", is.Shell)
	state.Set(pcore.String("uid"), pcore.Integer(is.UID))
	state.Set(pcore.String("gid"), pcore.Integer(is.GID))
	if groups := memberships(h, name); groups != nil {
		state.Set(pcore.String("groups"), pcore.Strings(groups))
	}
	if s := shadowOf(h, name); s != nil {
		for _, age := range ages {
			state.Set(pcore.String(age.property), pcore.Integer(s.days(age.column)))
		}
		if expiry := s.expiry(); expiry != "absent" {
			state.Set(pcore.String("expiry"), pcore.String(expiry))
		}
	}
	return state
}

func (u *user) Read(_ context.Context, h *host.Host) (*pcore.Hash, error) {
	return describeUser(h, u.name), nil
}

func (u *user) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	if err := u.open(h); err != nil {
		return nil, err
	}
	password := u.decl.String("password")
	h.Mask.Add(password)
	if strings.ContainsAny(password, "\n\r") {
		return nil, errors.New("a password cannot include a newline")
	}
	is, exists := h.User(u.name)
	exists = exists && u.visible("passwd", is.Name)
	switch {
	case !exists && u.ensure == "present":
		return []resource.Change{resource.Creation(u.add)}, nil
	case !exists:
		return nil, nil
	case u.ensure == "absent" && u.manageHome:
		return u.removal("-r"), nil
	case u.ensure == "absent":
		return u.removal(), nil
	}
	return slices.Concat(
		u.textChange("home", "-d", is.Home), u.idChange("uid", "-u", is.UID), u.gidChange(is.GID),
		u.textChange("comment", "-c", is.Comment), u.textChange("shell", "-s", is.Shell),
		u.passwordChange(), u.ageChanges(), u.groupsChange(), u.expiryChange(),
	), nil
}

func (u *user) checkShell() error {
	shell := u.decl.String("shell")
	if !u.decl.Has("shell") {
		return nil
	}
	if info, err := os.Stat(shell); err != nil {
		return fmt.Errorf("Shell %s must exist", shell)
	} else if info.Mode()&0o111 == 0 {
		return fmt.Errorf("Shell %s must be executable", shell)
	}
	return nil
}

func (u *user) add(ctx context.Context) error {
	if err := u.checkShell(); err != nil {
		return err
	}
	var args []string
	option := func(flag, value string) {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	gid := u.decl.String("gid")
	if _, taken := u.host.Group(u.name); gid == "" && taken {
		gid = u.name // useradd would try to make this group, and fail
	}
	option("-c", u.decl.String("comment"))
	option("-g", gid)
	option("-d", u.decl.String("home"))
	option("-s", u.decl.String("shell"))
	option("-u", u.decl.String("uid"))
	if !u.local {
		option("-G", strings.Join(sorted(u.groups), ","))
		option("-e", strings.TrimPrefix(u.decl.String("expiry"), "absent"))
	}
	if u.manageHome {
		args = append(args, "-m")
	} else {
		args = append(args, "-M")
	}
	if err := u.create(ctx, args); err != nil {
		return err
	}
	for _, c := range slices.Concat(u.ageChanges(), u.groupsChange(), u.expiryChange(), u.passwordChange()) {
		if err := c.Do(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (u *user) textChange(property, flag, is string) []resource.Change {
	wanted := u.decl.Strings(property)
	if len(wanted) == 0 || slices.Contains(wanted, is) {
		return nil
	}
	set := u.setter(property, "usermod", flag, wanted[0])
	return []resource.Change{{Property: property, From: resource.Quote(is), To: resource.Quote(wanted[0]), Do: func(ctx context.Context) error {
		if err := u.checkShell(); err != nil && property == "shell" {
			return err
		}
		return set(ctx)
	}}}
}

func (u *user) gidChange(is int) []resource.Change {
	wanted := u.decl.Strings("gid")
	var known []int
	for _, name := range wanted {
		if gid, ok := u.host.GID(name); ok {
			known = append(known, gid)
		}
	}
	if len(wanted) == 0 || slices.Contains(known, is) {
		return nil
	}
	return []resource.Change{{Property: "gid", From: strconv.Itoa(is), To: showID(wanted[0]), Do: func(ctx context.Context) error {
		if known == nil {
			return fmt.Errorf("Could not find group(s) %s", strings.Join(wanted, ","))
		}
		return u.setter("gid", "usermod", "-g", strconv.Itoa(known[0]))(ctx)
	}}}
}

// passwordChange sends the hash on standard input, where no other user can see it.
func (u *user) passwordChange() []resource.Change {
	wanted := u.decl.Strings("password")
	if len(wanted) == 0 {
		return nil
	}
	if is := shadowOf(u.host, u.name); is != nil && slices.Contains(wanted, is[1]) {
		return nil
	}
	const hidden = "[redacted]"
	return []resource.Change{{Property: "password", From: hidden, To: hidden, Secret: true, Do: func(ctx context.Context) error {
		out, err := u.host.Output(ctx, host.Command{Argv: []string{"chpasswd", "-e"}, Stdin: u.name + ":" + wanted[0] + "\n", Combine: true})
		if err != nil || out != "" {
			return fmt.Errorf("Could not set password on user[%s]: %w", u.name, cmp.Or(err, errors.New("chpasswd said "+out)))
		}
		return nil
	}}}
}

func (u *user) ageChanges() (changes []resource.Change) {
	for _, age := range ages {
		wanted := u.decl.String(age.property)
		if wanted == "" {
			continue
		}
		from := resource.Absent
		if is := shadowOf(u.host, u.name); is != nil {
			if sameNumber(wanted, is.days(age.column)) {
				continue
			}
			from = strconv.Itoa(is.days(age.column))
		}
		changes = append(changes, resource.Change{Property: age.property, From: from, To: wanted, Do: u.setter(age.property, "chage", age.flag, wanted)})
	}
	return changes
}

func (u *user) groupsChange() []resource.Change {
	if u.groups == nil {
		return nil
	}
	is := memberships(u.host, u.name)
	for _, name := range u.groups {
		if slices.Contains(is, name) || u.local {
			continue
		}
		if g, _ := u.host.Group(name); slices.Contains(g.Members, u.name) {
			is = append(is, name) // a group of the name service's
		}
	}
	wanted := sorted(u.groups)
	if !u.inclusive {
		wanted = sorted(append(wanted, is...))
	}
	if slices.Equal(sorted(is), wanted) {
		return nil
	}
	from := strings.Join(is, ",")
	return []resource.Change{{
		Property: "groups", From: from, To: resource.Quote(strings.Join(wanted, ",")),
		Message: "groups changed " + from + " to " + resource.QuoteList(wanted),
		Do:      u.setter("groups", "usermod", "-G", strings.Join(wanted, ",")),
	}}
}

func (u *user) expiryChange() []resource.Change {
	wanted := u.decl.String("expiry")
	if wanted == "" {
		return nil
	}
	is := shadowOf(u.host, u.name).expiry()
	if is == wanted {
		return nil
	}
	c := resource.Change{Property: "expiry", From: resource.Quote(is), To: resource.Quote(wanted)}
	if wanted == "absent" {
		wanted = ""
	}
	c.Do = u.setter("expiry", "usermod", "-e", wanted)
	return []resource.Change{c}
}
