package lib

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

var etcModule = module("Etc")

func init() {
	etcModule.Define(defineEtc)
	ruby.Export(etcModule)
	ruby.Provide("etc")
}

// A database is the list of users or that of groups.
type database struct {
	name    string // as getent and /etc call it
	noun    string
	class   string
	columns string
}

var (
	users  = database{"passwd", "user", "Passwd", "name passwd uid gid gecos dir shell"}
	groups = database{"group", "group", "Group", "name passwd gid mem"}
)

// The columns that both databases share, and those of one.
const (
	nameColumn    = 0
	idColumn      = 2
	primaryColumn = 3
	membersColumn = 3
	homeColumn    = 5
)

func (d database) parse(text string) (rows [][]string) {
	for line := range strings.Lines(text) {
		row := strings.Split(strings.TrimSuffix(line, "\n"), ":")
		if len(row) == len(strings.Fields(d.columns)) && isDigits(row[idColumn]) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (d database) rows(in *interp) [][]string { return d.parse(readFile(in, "/etc/"+d.name)) }

// find looks in the file, and then asks the name service, if the machine has any other source.
func (d database) find(in *interp, column int, key string) []string {
	matches := func(row []string) bool { return row[column] == key }
	rows := d.rows(in)
	if !slices.ContainsFunc(rows, matches) && d.hasOtherSources(in) {
		rows = d.parse(getent(in, d.name, key))
	}
	i := slices.IndexFunc(rows, matches)
	if i < 0 {
		in.Raise(ruby.ArgumentError, "can't find %s for %s", d.noun, key)
	}
	return rows[i]
}

func (d database) hasOtherSources(in *interp) bool {
	const config = "/etc/nsswitch.conf"
	if _, err := stat(in, config, true); err != nil {
		return false
	}
	for line := range strings.Lines(readFile(in, config)) {
		if sources, ok := strings.CutPrefix(line, d.name+":"); ok {
			return strings.TrimSpace(sources) != "files"
		}
	}
	return false
}

// getent gives what the name service knows, or "" where no command may run. It leaves $? alone.
func getent(in *interp, database, key string) (found string) {
	status := in.Global("$?")
	err := in.Protect(func() {
		result, _ := Run(in, Command{Argv: []string{"/usr/bin/getent", database, "--", key}})
		found = result.Stdout
	})
	if _, refused := errors.AsType[*ruby.Refusal](err); err != nil && !refused {
		in.Abort(err)
	}
	in.SetGlobal("$?", status)
	return found
}

func (d database) byNameOrID(in *interp, key string) []string {
	if isDigits(key) {
		return d.find(in, idColumn, key)
	}
	return d.find(in, nameColumn, key)
}

func accountID(text string) uint32 {
	id, _ := strconv.ParseUint(text, 10, 32) // parse has checked the digits
	return uint32(id)
}

// credential gives the identity of a user and a group, either of which may be "", or nil if it is pullet's own.
func credential(in *interp, user, group string) *syscall.Credential {
	c := &syscall.Credential{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())}
	own := *c
	if user != "" {
		account := users.byNameOrID(in, user)
		c.Uid, c.Gid = accountID(account[idColumn]), accountID(account[primaryColumn])
		c.Groups = []uint32{c.Gid}
		for _, row := range groups.rows(in) {
			if slices.Contains(strings.Split(row[membersColumn], ","), account[nameColumn]) {
				c.Groups = append(c.Groups, accountID(row[idColumn]))
			}
		}
	}
	if isDigits(group) {
		c.Gid = accountID(group)
	} else if group != "" {
		c.Gid = accountID(groups.find(in, nameColumn, group)[idColumn])
	}
	if c.Uid == own.Uid && c.Gid == own.Gid {
		return nil
	}
	return c
}

func homeOf(in *interp, user string) string {
	if user != "" {
		return users.find(in, nameColumn, user)[homeColumn]
	}
	if home, ok := Getenv(in, "HOME"); ok {
		return home
	}
	return users.find(in, idColumn, strconv.Itoa(os.Getuid()))[homeColumn]
}

func (d database) entry(in *interp, row []string) value {
	values := ruby.Strs(row).Items
	for i, name := range strings.Fields(d.columns) {
		switch name {
		case "uid", "gid":
			values[i] = leadingInteger(row[i], 10)
		case "mem":
			values[i] = in.Send(values[i], "split", str(","))
		}
	}
	made, _ := in.OwnConst(etcModule, d.class)
	return in.Send(made, "new", values...)
}

// cursors holds how far getpwent and getgrent have got.
type cursors struct{ users, groups int }

// define defines the functions of one database, whose names have infix in them: getpwnam, getgrnam.
func (d database) define(t *table, infix, byID string, ownID func() int, cursor func(*cursors) *int) {
	t.LazyConst(d.class, func(in *interp) value {
		var members []value
		for name := range strings.FieldsSeq(d.columns) {
			members = append(members, ruby.Symbol(name))
		}
		made := in.Send(structClass, "new", members...).(*ruby.Class)
		made.Name = "Etc::" + d.class
		return made
	})
	t.Function("get"+infix+"nam", 1, 1, func(c *call) value { return d.entry(c.Interp, d.find(c.Interp, nameColumn, c.Text(0))) })
	t.Function(byID, 0, 1, func(c *call) value {
		return d.entry(c.Interp, d.find(c.Interp, idColumn, strconv.Itoa(intOr(c, 0, ownID()))))
	})
	next := func(c *call) value {
		rows, at := d.rows(c.Interp), cursor(ruby.Local[cursors](c.Interp))
		if *at >= len(rows) {
			return nil
		}
		*at++
		return d.entry(c.Interp, rows[*at-1])
	}
	t.Function("get"+infix+"ent", 0, 0, next)
	t.Function("set"+infix+"ent end"+infix+"ent", 0, 0, func(c *call) value {
		*cursor(ruby.Local[cursors](c.Interp)) = 0
		return nil
	})
	t.Function(d.name, 0, 0, func(c *call) value {
		if c.Block == nil {
			return next(c)
		}
		for _, row := range d.rows(c.Interp) {
			c.Yield(d.entry(c.Interp, row))
		}
		return nil
	})
}

func uname(in *interp) (u unix.Utsname) {
	in.Note(ruby.Identity, "uname")
	RaiseErrno(in, unix.Uname(&u), " - uname")
	return u
}

func defineEtc(t *table) {
	users.define(t, "pw", "getpwuid", os.Getuid, func(c *cursors) *int { return &c.users })
	groups.define(t, "gr", "getgrgid", os.Getgid, func(c *cursors) *int { return &c.groups })
	t.Function("sysconfdir", 0, 0, func(*call) value { return str("/etc") })
	t.Function("systmpdir", 0, 0, func(*call) value { return str("/tmp") })
	t.Function("getlogin", 0, 0, func(c *call) value { return optional(Getenv(c.Interp, "USER")) })
	t.Function("nprocessors", 0, 0, func(c *call) value {
		c.Note(ruby.Identity, "processors")
		return ruby.Int(runtime.NumCPU())
	})
	t.Function("uname", 0, 0, func(c *call) value {
		u, fields := uname(c.Interp), ruby.NewHash(5)
		for i, field := range [][65]byte{u.Sysname, u.Nodename, u.Release, u.Version, u.Machine} {
			name := [...]ruby.Symbol{"sysname", "nodename", "release", "version", "machine"}[i]
			fields.Set(name, str(unix.ByteSliceToString(field[:])))
		}
		return fields
	})
}
