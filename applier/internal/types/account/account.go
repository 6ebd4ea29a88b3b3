// Package account is the user and group types. It reads the account files itself, and changes them through shadow's tools.
package account

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// account is what users and groups have in common.
type account struct {
	decl         *resource.Decl
	kind, name   string // kind is "user" or "group"
	ensure       string
	system, dupe bool
	wantsLocal   bool
	host         *host.Host // set by open
	local        bool       // forcelocal is set, and libuser is there to honour it
}

func declareAccount(d *resource.Decl, kind, ensure string) account {
	return account{
		decl: d, kind: kind, name: d.Name(), ensure: d.Enum("ensure", ensure),
		system: d.Bool("system", false), dupe: d.Bool("allowdupe", false), wantsLocal: d.Bool("forcelocal", false),
	}
}

func hasLibuser() bool {
	_, err := os.Stat("/etc/libuser.conf")
	return err == nil && host.Which("luseradd") != "" && host.Which("lgroupadd") != ""
}

func (a *account) open(h *host.Host) error {
	a.host, a.local = h, a.wantsLocal && hasLibuser()
	if a.wantsLocal && !a.local {
		a.decl.Logf(diag.Info, "forcelocal has no effect, as libuser is not installed")
	}
	if a.name == "" || a.name[0] == '-' || strings.ContainsAny(a.name, ":\n\r") {
		return fmt.Errorf("a %s's name cannot be empty, start with '-', or hold a colon or a newline", a.kind)
	}
	return nil
}

// visible reports whether an account that the name service found counts as this one.
func (a *account) visible(database, found string) bool {
	if a.local {
		return slices.ContainsFunc(rows(a.host, database), func(row []string) bool { return row[0] == a.name })
	}
	return found == a.name || !isNumber(a.name) // a number would have been taken for an id
}

// tool runs useradd, groupmod or the like on this account. Failure is what was being done, in Puppet's words.
func (a *account) tool(ctx context.Context, failure, program string, args ...string) error {
	if a.local && !slices.Contains(args, "-G") && !slices.Contains(args, "-e") { // libuser lacks these two
		program = "l" + program
		args = slices.DeleteFunc(args, func(arg string) bool { return arg == "-o" || arg == "-m" && program == "luseradd" })
	}
	argv := slices.Concat([]string{program}, args, []string{a.name})
	// These tools copy, chown or remove a whole home. Killed half-way, they leave work that no later run would finish.
	command := host.Command{Argv: argv, Combine: true, Secret: a.showsSecret(args), Patient: true}
	if _, err := a.host.Output(ctx, command); err != nil {
		return fmt.Errorf("Could not %s: %w", failure, err)
	}
	return nil
}

// showsSecret reports whether any of args is the value of a Sensitive attribute.
func (a *account) showsSecret(args []string) bool {
	return slices.ContainsFunc(a.decl.Params, func(p catalog.Param) bool {
		return pcore.HasSensitive(p.Value) && slices.Contains(args, strings.Join(a.decl.Strings(p.Name), ","))
	})
}

func (a *account) create(ctx context.Context, args []string) error {
	if a.dupe {
		args = append(args, "-o")
	}
	if a.system {
		args = append(args, "-r")
	}
	return a.tool(ctx, "create "+a.kind+" "+a.name, a.kind+"add", args...)
}

func (a *account) removal(args ...string) []resource.Change {
	return []resource.Change{resource.Removal(func(ctx context.Context) error {
		return a.tool(ctx, "delete "+a.kind+" "+a.name, a.kind+"del", args...)
	})}
}

// setter makes the Do of one property.
func (a *account) setter(property, program string, args ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		return a.tool(ctx, fmt.Sprintf("set %s on %s[%s]", property, a.kind, a.name), program, args...)
	}
}

// idChange compares a uid or a group's gid.
func (a *account) idChange(property, flag string, is int) []resource.Change {
	wanted := a.decl.Strings(property)
	if len(wanted) == 0 || slices.ContainsFunc(wanted, func(id string) bool { return sameNumber(id, is) }) {
		return nil
	}
	args := []string{flag, wanted[0]}
	if a.dupe {
		args = append(args, "-o")
	}
	return []resource.Change{{Property: property, From: strconv.Itoa(is), To: showID(wanted[0]), Do: a.setter(property, a.kind+"mod", args...)}}
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func sameNumber(text string, n int) bool {
	parsed, err := strconv.Atoi(text)
	return err == nil && parsed == n
}

func showID(id string) string {
	if isNumber(id) {
		return id
	}
	return resource.Quote(id)
}

// rows gives the entries of /etc/passwd, /etc/group or /etc/shadow. A file that we may not read has none.
func rows(h *host.Host, database string) [][]string {
	type key string
	table, _ := host.Cached(h, key(database), func() ([][]string, error) {
		data, _ := os.ReadFile("/etc/" + database)
		return parseRows(string(data)), nil
	})
	return table
}

func parseRows(text string) (table [][]string) {
	for line := range strings.Lines(text) {
		if row := strings.Split(strings.TrimSuffix(line, "\n"), ":"); len(row) >= 4 && row[0] != "" && !strings.ContainsAny(row[0][:1], "#+-") {
			table = append(table, row)
		}
	}
	return table
}

// listLocal lists the accounts of one file. Those that the name service holds elsewhere are not ours to purge.
func listLocal(h *host.Host, database string, describe func(name string) *pcore.Hash) ([]resource.Instance, error) {
	var found []resource.Instance
	seen := map[string]bool{}
	for _, row := range rows(h, database) {
		if !seen[row[0]] {
			seen[row[0]] = true
			found = append(found, resource.Instance{Title: row[0], State: describe(row[0])})
		}
	}
	if found == nil {
		return nil, errors.New("could not read any account from /etc/" + database)
	}
	return found, nil
}
