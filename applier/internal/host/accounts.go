package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.com/pullet/internal/sys/stamp"
)

// User is an entry of the passwd database.
type User struct {
	Name                 string
	UID, GID             int
	Comment, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name    string
	GID     int
	Members []string
}

// User finds a user by name or number, in /etc/passwd and then through the name service.
func (h *Host) User(key string) (User, bool) {
	f := h.account("passwd", key, 7)
	if f == nil {
		return User{}, false
	}
	uid, badUID := strconv.Atoi(f[2])
	gid, badGID := strconv.Atoi(f[3])
	return User{f[0], uid, gid, f[4], f[5], f[6]}, badUID == nil && badGID == nil
}

// Group finds a group by name or number, in /etc/group and then through the name service.
func (h *Host) Group(key string) (Group, bool) {
	f := h.account("group", key, 4)
	if f == nil {
		return Group{}, false
	}
	gid, err := strconv.Atoi(f[2])
	return Group{f[0], gid, strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })}, err == nil
}

// UID gives the number of a user. A number needs no account.
func (h *Host) UID(key string) (int, bool) { return h.id("passwd", key, 7) }

// GID gives the number of a group. A number needs no account.
func (h *Host) GID(key string) (int, bool) { return h.id("group", key, 4) }

func (h *Host) id(database, key string, fields int) (int, bool) {
	if key == "" || key[0] > '9' || strings.Trim(key, "0123456789") != "" {
		f := h.account(database, key, fields)
		if f == nil {
			return -1, false
		}
		key = f[2]
	}
	n, err := strconv.ParseUint(key, 10, 32)
	return int(n), err == nil
}

type nsswitchKey struct{}

// accountTable is the rows of /etc/passwd or /etc/group, by name and by number.
type accountTable map[string][]string

var passwdFile, groupFile stamp.Kept[accountTable]

// accountSource is one database, as far as it has been read since the last change.
type accountSource struct {
	local  accountTable
	others accountTable // what the name service said; too short a row is a miss
}

func (h *Host) accounts(database string) *accountSource {
	kept, source := &passwdFile, &h.passwd
	if database == "group" {
		kept, source = &groupFile, &h.group
	}
	if source.local == nil {
		path := "/etc/" + database
		source.local, _ = kept.Get([]string{path}, nil, func() (accountTable, error) { return readAccounts(path) })
	}
	return source
}

// readAccounts gives an empty table for a file that cannot be read: the name service is asked next.
func readAccounts(path string) (accountTable, error) {
	table := accountTable{}
	data, err := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		f := strings.Split(strings.TrimRight(line, "\n"), ":")
		if len(f) < 4 || f[0] == "" || strings.ContainsAny(f[0][:1], "#+-") {
			continue
		}
		for _, key := range []string{f[0], f[2]} {
			if table[key] == nil {
				table[key] = f
			}
		}
	}
	return table, err
}

func (h *Host) account(database, key string, fields int) []string {
	source := h.accounts(database)
	f, known := source.local[key]
	if !known {
		f, known = source.others[key]
	}
	if !known && key != "" {
		f = strings.Split(h.Getent(database, key), ":")
		if source.others == nil {
			source.others = accountTable{}
		}
		source.others[key] = f
	}
	if len(f) < fields {
		return nil
	}
	return f
}

// Getent asks LDAP, SSSD and the like, which a static binary cannot load. It gives one line, or "".
func (h *Host) Getent(database, key string) string {
	if h.onlyFiles(strings.Replace(database, "initgroups", "group", 1)) {
		return ""
	}
	out, _ := h.Output(context.Background(), Command{Argv: []string{"getent", "--", database, key}, ReadOnly: true, Timeout: time.Minute})
	first, _, _ := strings.Cut(out, "\n")
	return first
}

// onlyFiles reports whether the name service is known to have no more than the file in /etc.
// Without a line for the database, or with the file elsewhere as SUSE has it, only the C library can tell.
func (h *Host) onlyFiles(database string) bool {
	config, _ := Cached(h, nsswitchKey{}, func() (string, error) {
		data, _ := os.ReadFile("/etc/nsswitch.conf")
		return string(data), nil
	})
	for line := range strings.Lines(config) {
		line, _, _ = strings.Cut(line, "#")
		if sources, ok := strings.CutPrefix(strings.TrimSpace(line), database+":"); ok {
			return strings.TrimSpace(sources) == "files"
		}
	}
	return false
}

// credential gives the identity that a command switches to, or nil to keep ours.
func (h *Host) credential(user, group string) (*syscall.Credential, error) {
	if user == "" && group == "" {
		return nil, nil
	}
	c := &syscall.Credential{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid()), NoSetGroups: true}
	if user != "" {
		u, ok := h.User(user)
		if !ok {
			return nil, fmt.Errorf("Invalid user: %s", user)
		}
		c.Uid, c.Gid, c.Groups, c.NoSetGroups = uint32(u.UID), uint32(u.GID), h.groupsOf(u), false
	}
	if group != "" {
		gid, ok := h.GID(group)
		if !ok {
			return nil, fmt.Errorf("Invalid group: %s", group)
		}
		c.Gid = uint32(gid)
	}
	switch {
	case os.Geteuid() == 0:
		return c, nil
	case int(c.Uid) != os.Geteuid() || group != "" && int(c.Gid) != os.Getegid():
		return nil, errors.New("Only root can execute commands as other users")
	}
	return nil, nil
}

func (h *Host) groupsOf(u User) []uint32 {
	ids := strings.Fields(strings.TrimPrefix(h.Getent("initgroups", u.Name), u.Name))
	for _, f := range h.accounts("group").local {
		if len(f) >= 4 && slices.Contains(strings.Split(f[3], ","), u.Name) {
			ids = append(ids, f[2])
		}
	}
	groups := []uint32{uint32(u.GID)}
	for _, id := range ids {
		if n, err := strconv.ParseUint(id, 10, 32); err == nil {
			groups = append(groups, uint32(n))
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}
