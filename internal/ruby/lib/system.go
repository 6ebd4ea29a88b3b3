package lib

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/ruby"
)

// maxSleep bounds one call of sleep.
const maxSleep = time.Minute

var (
	envClass      = class("ENV", ruby.ObjectClass, ruby.Enumerable)
	etcModule     = module("Etc")
	timeoutModule = module("Timeout")
	timeoutError  = class("Timeout::Error", ruby.RuntimeError)
)

func init() {
	envClass.Define(defineENV)
	etcModule.Define(defineEtc)
	timeoutModule.Define(defineTimeout)
	ruby.ObjectClass.Define(func(t *table) {
		t.LazyConst("ENV", func(*interp) value { return ruby.NewObject(envClass, nil) })
	})
	ruby.Kernel.Define(func(t *table) { t.Function("sleep", 1, 1, sleep) })
	ruby.Export(etcModule, timeoutModule)
	ruby.Provide("etc timeout")
}

// An environment is an interpreter's own copy of the process's variables, so that ENV[]= reaches no other.
type environment struct{ variables *ruby.Hash }

func variables(in *interp) *ruby.Hash {
	e := ruby.Local[environment](in)
	if e.variables == nil {
		e.variables = ruby.NewHash(0)
		for _, entry := range os.Environ() {
			name, v, _ := strings.Cut(entry, "=")
			e.variables.Set(str(name), frozen(v))
		}
	}
	return e.variables
}

// Environ lists ENV as Ruby code has left it, in the form of os.Environ.
func Environ(in *ruby.Interp) []string {
	var all []string
	for name, v := range variables(in).All() {
		all = append(all, in.ToS(name)+"="+in.ToS(v))
	}
	return all
}

func defineENV(t *table) {
	t.Def("[] fetch key? has_key? include? member? delete", 1, 2, func(c *call) value {
		c.Touch("environment variable " + c.Text(0))
		return c.Forward(variables(c.Interp), c.Name, 0)
	})
	t.Def("each each_pair each_key each_value keys values values_at slice except select filter reject size length empty? to_h to_hash inspect",
		0, many, func(c *call) value {
			c.Touch("environment")
			return c.Forward(variables(c.Interp).Clone(), c.Name, 0)
		})
	t.Def("[]= store", 2, 2, func(c *call) value {
		if c.Args[1] == nil {
			variables(c.Interp).Delete(str(c.Text(0)))
		} else {
			variables(c.Interp).Set(str(c.Text(0)), frozen(c.Text(1)))
		}
		return c.Args[1]
	})
	t.Def("to_s", 0, 0, func(*call) value { return str("ENV") })
}

// accounts reads the lines of /etc/passwd or /etc/group that have the given number of fields.
func accounts(in *interp, file string, width int) (rows [][]string) {
	for line := range strings.Lines(readFile(in, file)) {
		if row := strings.Split(strings.TrimSuffix(line, "\n"), ":"); len(row) == width && isDigits(row[2]) {
			rows = append(rows, row)
		}
	}
	return rows
}

func homeOf(in *interp, user string) string {
	if user == "" {
		in.Touch("environment variable HOME")
		if home, ok := variables(in).Field("HOME"); ok {
			return in.ToS(home)
		}
		return in.ToS(in.Send(in.Send(etcModule, "getpwuid"), "dir"))
	}
	return in.ToS(in.Send(in.Send(etcModule, "getpwnam", str(user)), "dir"))
}

func defineAccounts(t *table, kind, noun, file, columns, byName, byID string, ownID func() int) {
	names := strings.Fields(columns)
	t.LazyConst(kind, func(in *interp) value {
		made := in.Send(structClass, "new", in.ToAry(in.SendBlock(ruby.Strs(names), "map", in.SymbolProc("to_sym"))).Items...).(*ruby.Class)
		made.Name = "Etc::" + kind
		return made
	})
	entry := func(in *interp, row []string) value {
		values := ruby.Strs(row).Items
		for i, name := range names {
			switch name {
			case "uid", "gid":
				values[i] = leadingInteger(row[i], 10)
			case "mem":
				values[i] = in.Send(values[i], "split", str(","))
			}
		}
		made, _ := in.OwnConst(etcModule, kind)
		return in.Send(made, "new", values...)
	}
	t.Static(byName+" "+byID, 0, 1, func(c *call) value {
		column, key := 0, ""
		if c.Name == byID {
			column, key = 2, integerText(ruby.Int(intOr(c, 0, ownID())), 10)
		} else {
			key = c.Text(0)
		}
		rows := accounts(c.Interp, file, len(names))
		i := slices.IndexFunc(rows, func(row []string) bool { return row[column] == key })
		if i < 0 {
			c.Raise(ruby.ArgumentError, "can't find %s for %s", noun, key)
		}
		return entry(c.Interp, rows[i])
	})
	t.Static(strings.ToLower(kind), 0, 0, func(c *call) value {
		for _, row := range accounts(c.Interp, file, len(names)) {
			c.Yield(entry(c.Interp, row))
		}
		return nil
	})
}

func defineEtc(t *table) {
	defineAccounts(t, "Passwd", "user", "/etc/passwd", "name passwd uid gid gecos dir shell", "getpwnam", "getpwuid", os.Getuid)
	defineAccounts(t, "Group", "group", "/etc/group", "name passwd gid mem", "getgrnam", "getgrgid", os.Getgid)
	t.Static("sysconfdir", 0, 0, func(*call) value { return str("/etc") })
}

func contextOf(in *interp) context.Context {
	if in.Context == nil {
		return context.Background()
	}
	return in.Context
}

func duration(in *interp, seconds value) time.Duration {
	return time.Duration(min(toFloat(in, seconds), 1e9) * float64(time.Second))
}

func sleep(c *call) value {
	d, ctx := duration(c.Interp, c.Args[0]), contextOf(c.Interp)
	select {
	case <-ctx.Done():
		c.Abort(context.Cause(ctx))
	case <-time.After(min(d, maxSleep)):
	}
	if d > maxSleep {
		c.Exceed("a sleep of more than %v", maxSleep)
	}
	return ruby.Int(d.Round(time.Second) / time.Second)
}

func defineTimeout(t *table) {
	t.Nest(timeoutError)
	t.Function("timeout", 1, 3, func(c *call) (result value) {
		if c.Args[0] == nil || duration(c.Interp, c.Args[0]) <= 0 {
			return c.Yield(c.Args[0])
		}
		outer := c.Context
		ctx, cancel := context.WithTimeout(contextOf(c.Interp), duration(c.Interp, c.Args[0]))
		c.Context = ctx
		defer func() {
			// The interpreter aborts when its context ends. That is an exception if the deadline was this one.
			expired := ctx.Err() != nil && (outer == nil || outer.Err() == nil)
			cancel()
			if c.Context = outer; expired {
				_ = recover()
				c.Throw(c.Send(orElse(c.Arg(1), timeoutError), "new", str(textOr(c, 2, "execution expired"))).(*ruby.Exception))
			}
		}()
		return c.Yield(c.Args[0])
	})
}
