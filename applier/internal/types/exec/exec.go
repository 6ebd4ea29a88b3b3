// Package exec is the exec type: a command, and the conditions under which it runs.
package exec

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Type is the exec type.
func Type() resource.Type { return resource.Type{New: parse, Providers: []string{"posix", "shell"}} }

type exec struct {
	d                *resource.Decl
	command, refresh command
	unless, onlyif   []command
	creates, returns []string
	path             []string // nil if not set
	environment      []string
	cwd, user, group string
	umask            *int
	timeout, pause   time.Duration
	tries            int64
	logOutput        string
	refreshOnly      bool
	shell            bool
	secret           bool // neither commands nor their output may be shown
}

func parse(d *resource.Decl) resource.Resource {
	e := &exec{
		d: d, path: d.Strings("path"), environment: d.Strings("environment"), returns: d.Strings("returns"),
		creates: d.Strings("creates"), cwd: d.String("cwd"), user: d.String("user"), group: d.String("group"),
		tries: d.Int("tries", 1), logOutput: d.Enum("logoutput", "on_failure"), refreshOnly: d.Enum("refreshonly", "") == "true",
		shell: d.String("provider") == "shell", secret: d.Sensitive(""),
	}
	if e.returns == nil {
		e.returns = []string{"0"}
	}
	if e.tries < 1 {
		d.Failf("tries", "Tries must be an integer >= 1")
	}
	e.timeout = seconds(d, "timeout", "300")
	if e.timeout <= 0 {
		e.timeout = host.NoTimeout
	}
	e.pause = seconds(d, "try_sleep", "0")
	if e.pause < 0 {
		d.Failf("try_sleep", "try_sleep cannot be a negative number")
	}
	for name, paths := range map[string][]string{"cwd": d.Strings("cwd"), "creates": e.creates} {
		if slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }) {
			d.Failf(name, "%s must be a fully qualified path", name)
		}
	}
	for _, setting := range e.environment {
		if strings.Index(setting, "=") < 1 {
			d.Failf("environment", "Invalid environment setting '%s'", setting)
		}
	}
	if v := d.Value("umask"); v != pcore.Undef {
		text, _ := v.(pcore.String)
		umask, err := strconv.ParseUint(string(text), 8, 12)
		e.umask = new(int(umask))
		if err != nil {
			d.Failf("umask", "The umask specification is invalid: %s", resource.Show(v))
		}
	}
	e.parseCommands()
	return e
}

func seconds(d *resource.Decl, name, fallback string) time.Duration {
	n, err := strconv.ParseFloat(d.StringOr(name, fallback), 64)
	if err != nil || math.IsNaN(n) {
		d.Failf(name, "The %s must be a number.", name)
	}
	const longest = 1e9 // seconds that still fit a Duration
	return time.Duration(max(min(n, longest), -1) * float64(time.Second))
}

func (e *exec) parseCommands() {
	d := e.d
	if d.Has("refresh") {
		e.refresh = e.parseCommand("refresh", d.Value("refresh"))
	}
	guards := func(name string) (commands []command) {
		list, ok := d.Value(name).(pcore.Array)
		if !ok && d.Has(name) {
			list = pcore.Array{d.Value(name)}
		}
		for _, v := range list {
			commands = append(commands, e.parseCommand(name, v))
		}
		return commands
	}
	e.unless, e.onlyif = guards("unless"), guards("onlyif")
	if d.Has("command") {
		e.command = e.parseCommand("command", d.Value("command"))
	} else {
		e.command = e.parseCommand("command", pcore.String(d.Name()))
	}
}

func (e *exec) parseCommand(name string, v pcore.Value) command {
	var c command
	for _, item := range pcore.Flatten(v) {
		word, ok := item.(pcore.String)
		if !ok {
			e.d.Failf(name, "Command must be a String or Array<String>, got value of class %s", item.TypeName())
			return command{words: []string{""}}
		}
		c.words = append(c.words, string(word))
	}
	_, c.list = v.(pcore.Array)
	if c.words == nil {
		e.d.Failf(name, "Command must not be an empty Array")
		return command{words: []string{""}}
	}
	if !e.shell && !e.d.Has("path") && !filepath.IsAbs(c.program()) && !e.d.Pending("provider") {
		attribute := name
		if name == "command" {
			attribute = ""
		}
		e.d.Failf(attribute, "'%s' is not qualified and no path was specified. Please qualify the command or specify a path.", e.shown(c.program()))
	}
	return c
}

func (e *exec) shown(text string) string {
	if e.secret {
		return "[redacted]"
	}
	return text
}

func (e *exec) Autorequire(l resource.Links) {
	if e.cwd != "" {
		l.Require("File", e.cwd)
	}
	for i, c := range slices.Concat([]command{e.command}, e.onlyif, e.unless) {
		for line := range strings.Lines(c.words[0]) {
			if strings.HasPrefix(line, "/") {
				l.Require("File", strings.Fields(line)[0])
			} else if quoted, ok := quotedWord(line, `"`); ok && i == 0 {
				l.Require("File", quoted)
			}
		}
	}
	if strings.Trim(e.user, "0123456789") != "" {
		l.Require("User", e.user)
	}
}

func (e *exec) Plan(ctx context.Context, h *host.Host) ([]resource.Change, error) {
	if e.refreshOnly {
		return nil, nil
	}
	if due, err := e.due(ctx, h); !due {
		return nil, err
	}
	return []resource.Change{{
		Property: "returns", From: "'notrun'", To: resource.QuoteList(e.returns), Message: "executed successfully",
		Do: func(ctx context.Context) error { return e.execute(ctx, h) },
	}}, nil
}

func (e *exec) Refresh(ctx context.Context, h *host.Host) error {
	if due, err := e.due(ctx, h); !due {
		return err
	}
	if e.refresh.words == nil {
		return e.execute(ctx, h)
	}
	_, err := e.run(ctx, h, e.refresh, acting) // as in Puppet, its exit code does not count
	return err
}

// due consults the guards in Puppet's order, and stops at the first that says no.
func (e *exec) due(ctx context.Context, h *host.Host) (bool, error) {
	for _, path := range e.creates {
		if _, err := os.Stat(path); err == nil {
			return false, nil
		}
	}
	for i, guard := range slices.Concat(e.unless, e.onlyif) {
		result, err := e.run(ctx, h, guard, checking)
		if errors.Is(err, host.ErrTimeout) {
			e.d.Logf(diag.Err, "Check %q exceeded timeout", e.shown(guard.String()))
			return false, nil
		} else if err != nil {
			return false, err
		}
		e.log(diag.Debug, result.Stdout)
		if isOnlyif := i >= len(e.unless); (result.Code == 0) != isOnlyif {
			return false, nil
		}
	}
	return true, nil
}

func (e *exec) execute(ctx context.Context, h *host.Host) error {
	var result host.Result
	var succeeded bool
	for try := int64(0); try < e.tries && !succeeded; try++ {
		if try > 0 && !h.Sleep(e.pause) {
			break // the run is to stop, so the last try stands
		}
		var err error
		if result, err = e.run(ctx, h, e.command, acting); err != nil {
			return err
		}
		succeeded = slices.Contains(e.returns, strconv.Itoa(result.Code))
	}
	if e.logOutput == "true" || e.logOutput == "on_failure" && !succeeded {
		e.log(e.d.Owner.Level(), result.Stdout)
	}
	if succeeded {
		return nil
	}
	subject, outcome := "'"+e.command.String()+"'", strconv.Itoa(result.Code)
	if e.secret {
		subject = "[command redacted]"
	}
	if result.Code < 0 {
		outcome = "no code, being killed by a signal,"
	}
	err := fmt.Errorf("%s returned %s instead of one of [%s]", subject, outcome, strings.Join(e.returns, ","))
	return e.withOutput(err, result)
}

func (e *exec) log(level diag.Level, output string) {
	if e.secret {
		output = "[output redacted]"
	}
	for line := range strings.Lines(strings.TrimRight(output, "\n")) {
		e.d.Owner.Log(level, "returns", strings.TrimSuffix(line, "\n"))
	}
}

// Touches gives what the command is said to create.
func (e *exec) Touches(resource.Survey) []resource.Touch { return resource.PassivePaths(e.creates...) }
