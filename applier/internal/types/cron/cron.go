// Package cron is the cron type: a job in a user's crontab.
package cron

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the cron type.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"crontab"}, List: list}
}

type job struct {
	*entries.Entry
	user string // "" is whoever we run as
	own  bool   // the crontab is that of whoever we run as
	// byCommand holds the catalog's jobs, in order, once it is ordered.
	byCommand map[string][]*resource.Decl
}

// namelessMark starts the title of a listed job that has no name. To purge one,
// its name is this mark, its user and its whole line, since its fields may be any that cron takes.
const namelessMark = "unmanaged:"

func declare(d *resource.Decl) resource.Resource {
	j := &job{Entry: entries.New(format, d, d.Name()), user: d.StringOr("target", d.String("user"))}
	j.Store, j.Adopt = store, j.adopt
	j.Elsewhere = func() []string { return nil } // as in Puppet, a job that changes user is not taken from the old one
	if d.Value("command") != pcore.Undef {
		command := strings.Trim(d.String("command"), entries.Spaces)
		j.Forbid("command", command, "")
		j.Wants = append(j.Wants, entries.Want{Name: "command", Value: pcore.String(command)})
	}
	special := d.String("special")
	switch special {
	case "":
	case "absent":
		j.Wants = append(j.Wants, entries.Want{Name: "special"})
	case "reboot", "yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly":
		j.Wants = append(j.Wants, entries.Want{Name: "special", Value: pcore.String(special)})
	default:
		d.Failf("special", "Invalid special schedule %q", special)
	}
	for _, f := range fields {
		if values := d.Strings(f.name); values != nil {
			w := entries.Want{Name: f.name, Value: f.read(d, values)}
			if w.Value != nil && special != "" && special != "absent" {
				d.Failf("", "%s cannot specify both a special schedule and a value for %s", d.Ref, f.name)
			}
			j.Wants = append(j.Wants, w)
		}
	}
	if variables := d.Strings("environment"); variables != nil {
		j.wantEnvironment(variables)
	}
	if old, ok := d.Impl.(*job); ok && old.byCommand != nil { // its Deferred values have just been resolved
		j.enlist(old.byCommand)
	}
	return j
}

func (j *job) wantEnvironment(variables []string) {
	if len(variables) == 0 || variables[0] == "absent" {
		j.Wants = append(j.Wants, entries.Want{Name: "environment"})
		return
	}
	for _, line := range variables {
		if !isVariable(line) {
			j.Decl.Failf("environment", "Invalid environment setting %q", line)
		}
		j.Forbid("environment", line, "")
	}
	j.Wants = append(j.Wants, entries.Want{Name: "environment", Value: pcore.Strings(variables), Same: func(is pcore.Value) bool {
		have := entries.Attrs{"": is}
		return is != nil && slices.Equal(slices.Sorted(slices.Values(have.List(""))), slices.Sorted(slices.Values(variables)))
	}})
}

type field struct {
	name      string
	low, high uint64
	words     string // the names of low, low+1...
}

// fields are in the order that they are applied.
var fields = [...]field{
	{"minute", 0, 59, ""},
	{"hour", 0, 23, ""},
	{"weekday", 0, 7, "sunday monday tuesday wednesday thursday friday saturday"},
	{"month", 1, 12, "january february march april may june july august september october november december"},
	{"monthday", 1, 31, ""},
}

// read gives the values as a crontab has them, or nil for "*".
func (f field) read(d *resource.Decl, values []string) pcore.Value {
	for i, value := range values {
		if value == "*" || value == "absent" {
			return nil
		}
		var ok bool
		values[i], ok = f.normalize(value)
		if !ok {
			d.Failf(f.name, "%s is not a valid %s", value, f.name)
		}
	}
	if len(values) == 0 {
		return nil
	}
	return pcore.Strings(values)
}

func (f field) normalize(value string) (string, bool) {
	if n, err := strconv.ParseUint(value, 10, 64); err == nil {
		return value, f.low <= n && n <= f.high
	}
	for i, word := range strings.Fields(f.words) {
		if strings.EqualFold(value, word) || strings.EqualFold(value, word[:3]) {
			return strconv.Itoa(int(f.low) + i), true
		}
	}
	number := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	span, step, stepped := strings.Cut(value, "/")
	from, to, _ := strings.Cut(span, "-")
	return value, (span == "*" || number(from) && number(to)) && (!stepped || number(step))
}

func (j *job) Autorequire(l resource.Links) {
	j.Entry.Autorequire(l)
	type byCommand struct{}
	j.enlist(resource.Shared(l, byCommand{}, func() map[string][]*resource.Decl { return map[string][]*resource.Decl{} }))
	l.Require("User", j.Decl.String("user"))
}

func (j *job) enlist(byCommand map[string][]*resource.Decl) {
	j.byCommand = byCommand
	if command := j.command(); command != "" {
		byCommand[command] = append(byCommand[command], j.Decl)
	}
}

// command gives the declared command or, for a purge, that of the line which it is to remove.
func (j *job) command() string {
	if len(j.Wants) > 0 && j.Wants[0].Name == "command" {
		return pcore.ToString(j.Wants[0].Value)
	}
	quoted, isPurge := strings.CutPrefix(j.Key, namelessMark+j.user+" ")
	if !isPurge {
		return ""
	}
	line, _ := strconv.Unquote(quoted)
	return parseJob(line).Text("command", "")
}

func (j *job) Suitable(_ context.Context, h *host.Host) error {
	type key struct{}
	_, err := host.Cached(h, key{}, func() (bool, error) {
		if host.Which("crontab") == "" {
			return false, errors.New("Could not find a suitable provider for cron: the crontab command is not installed")
		}
		return true, nil
	})
	return err
}

// Edits gives no path, as a crontab is written by the crontab command.
func (j *job) Edits() []string { return nil }

func currentUser(h *host.Host) string {
	if u, ok := h.User(strconv.Itoa(os.Getuid())); ok {
		return u.Name
	}
	return "root"
}

// locate settles whose crontab is meant.
func (j *job) locate(h *host.Host) {
	j.Target = j.user
	if j.user == "" {
		j.Target = currentUser(h)
	}
	j.own = j.Target == currentUser(h)
}

func (j *job) Read(ctx context.Context, h *host.Host) (*pcore.Hash, error) {
	j.locate(h)
	return j.Entry.Read(ctx, h)
}

func (j *job) Plan(ctx context.Context, h *host.Host) ([]resource.Change, error) {
	j.locate(h)
	return j.Entry.Plan(ctx, h)
}

// matches reports whether a nameless line is this job: the same command, and the same in each declared field.
func (j *job) matches(r entries.Record) bool {
	if r.Attrs == nil || r.Key != "" {
		return false
	}
	if len(j.Wants) == 0 || j.Wants[0].Name != "command" {
		return strings.HasPrefix(j.Key, namelessMark) && j.Key == purgeName(j.user, r)
	}
	for _, w := range j.Wants {
		is := r.Attrs[w.Name]
		if w.Name != "environment" && ((is == nil) != (w.Value == nil) || is != nil && !pcore.Same(is, w.Value)) {
			return false
		}
	}
	return true
}

// adopt finds the nameless line that this job stands for. A job earlier in the catalog has first pick.
func (j *job) adopt(t *entries.Table) int {
	command := j.command()
	lines := t.Nameless(command)
	taken := map[int]bool{}
	pick := func(by *job) int {
		for _, i := range lines {
			if !taken[i] && by.matches(t.Records[i]) {
				return i
			}
		}
		return -1
	}
	if pick(j) < 0 {
		return -1
	}
	for _, d := range j.byCommand[command] {
		if d == j.Decl {
			break
		}
		peer := d.Impl.(*job)
		sameCrontab := peer.user == j.Target || peer.user == "" && j.own
		if sameCrontab && peer.Ensure != "absent" && !t.Has(peer.Key) {
			taken[pick(peer)] = true
		}
	}
	return pick(j)
}

func purgeName(user string, r entries.Record) string {
	line, _ := render(r) // a parsed job has a command
	return namelessMark + user + " " + strconv.Quote(line)
}

// list reads every crontab. A nameless job gets a title as in Puppet, and is purged by its text.
func list(ctx context.Context, h *host.Host) ([]resource.Instance, error) {
	users := []string{currentUser(h)}
	if dir := spool(); dir != "" {
		files, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if f.Type().IsRegular() && f.Name() != users[0] {
				users = append(users, f.Name())
			}
		}
	}
	var found []resource.Instance
	nameless := 0
	for _, user := range users {
		t, err := format.Read(ctx, h, user)
		if err != nil {
			return nil, err
		}
		for _, r := range t.Records {
			if r.Attrs == nil {
				continue
			}
			instance := resource.Instance{Title: r.Key, State: r.State(user), Purge: resource.State("user", user)}
			instance.State.Set(pcore.String("user"), pcore.String(user))
			if r.Key == "" {
				nameless++
				instance.Title = fmt.Sprintf("%s%s-%d", namelessMark, strings.Join(entries.Fields(r.Attrs.Text("command", "")), "_"), nameless)
				instance.Purge.Set(pcore.String("name"), pcore.String(purgeName(user, r)))
			}
			found = append(found, instance)
		}
	}
	return found, nil
}

// Touches gives the crontab. For another host it gives each place that systems keep one in.
func (j *job) Touches(s resource.Survey) []resource.Touch {
	dirs, user := spools(), cmp.Or(j.user, "root")
	if s.Host != nil && spool() != "" {
		dirs, user = []string{spool()}, cmp.Or(j.user, currentUser(s.Host))
	}
	var paths []string
	for _, dir := range dirs {
		paths = append(paths, filepath.Join(dir, user))
	}
	return resource.Paths(paths...)
}
