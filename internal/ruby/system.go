package ruby

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// System is the one way by which Ruby code reaches the machine. An error that is a *Refusal stops
// the code; any other becomes the exception that Ruby would raise. Most embedders use a Machine.
type System interface {
	// Note is told of each thing that the code is about to read.
	Note(Input)
	// Now reads the clock.
	Now() time.Time
	// Environ gives the variables that ENV starts with.
	Environ() []string
	// Start starts a program. The caller has set its environment, folder and process group.
	Start(*exec.Cmd) error
	// Locate is asked before each change to a file, by its absolute path. With follow, the change
	// is to what a symlink in the last place points to.
	Locate(path string, follow bool) (Place, error)
	// Dial opens a connection.
	Dial(ctx context.Context, network, address string) (net.Conn, error)
	// Changed says that a file has been written or a program has ended.
	Changed()
}

// Redirector is a System that keeps some files elsewhere than the code believes.
type Redirector interface {
	// Redirect gives the file to read in the place of an absolute path. Locate must agree with it.
	Redirect(path string) string
	// Added lists the names that are kept elsewhere for a folder. It may have some of them itself.
	Added(dir string) []string
}

// Input is something outside the code that its result may depend on.
type Input struct {
	Kind InputKind
	Name string // a path, a variable, a program or a host; "" where the kind says all
}

// InputKind says what was read.
type InputKind string

// The kinds of Input.
const (
	FileContent InputKind = "file"
	FileStatus  InputKind = "file status" // whether it exists, its metadata, or where it links to
	Listing     InputKind = "folder"
	Code        InputKind = "code"                 // a file that require loads or looks for
	Variable    InputKind = "environment variable" // with no name, all of them
	Clock       InputKind = "clock"
	Chance      InputKind = "random"
	Program     InputKind = "command"
	Network     InputKind = "network"
	Identity    InputKind = "identity" // of the process or the machine: "user", "time zone", "working directory"
)

func (i Input) String() string { return strings.TrimSpace(string(i.Kind) + " " + i.Name) }

// Place is a name in a folder that is held open, so that a later rename or symlink higher up
// cannot change what it means. The name need not exist.
type Place struct {
	Dir  int // an O_PATH descriptor, which the receiver of the Place closes
	Name string
	Path string // with symlinks resolved
}

// Machine is the System of the machine that pullet runs on. Its zero value lets code read and
// connect, but neither run a command nor change a file, apart from temporary files of its own.
type Machine struct {
	// Record, if set, receives each Input.
	Record func(Input)
	// Clock, if set, replaces the system's.
	Clock func() time.Time
	// Env, if set, replaces the process's environment.
	Env []string
	// Commands lets code run programs.
	Commands bool
	// Writable lists the folders in which code may change files.
	Writable []string
}

// Note implements System.
func (m *Machine) Note(input Input) {
	if m.Record != nil {
		m.Record(input)
	}
}

// Now implements System.
func (m *Machine) Now() time.Time {
	if m.Clock != nil {
		return m.Clock()
	}
	return time.Now()
}

// Environ implements System.
func (m *Machine) Environ() []string {
	if m.Env != nil {
		return m.Env
	}
	// With these, a child could speak to systemd as the daemon.
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "NOTIFY_SOCKET=") || strings.HasPrefix(entry, "WATCHDOG_")
	})
}

// Start implements System.
func (m *Machine) Start(cmd *exec.Cmd) error {
	if !m.Commands {
		return &Refusal{Construct: "running a command"}
	}
	return cmd.Start()
}

// Locate implements System.
func (m *Machine) Locate(path string, follow bool) (Place, error) {
	resolved := resolveLinks(path, follow)
	allowed := slices.ContainsFunc(m.Writable, func(folder string) bool {
		inside := strings.TrimSuffix(resolveLinks(folder, true), "/") + "/"
		return strings.HasPrefix(resolved+"/", inside)
	})
	if !allowed {
		return Place{}, &Refusal{Construct: "changing the file " + path, Forbidden: true}
	}
	dir, name := filepath.Split(resolved)
	if name == "" {
		name = "."
	}
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return Place{Dir: fd, Name: name, Path: resolved}, err
}

// maxLinks is the most symlinks that Linux follows in a row.
const maxLinks = 40

// resolveLinks resolves the symlinks in as much of an absolute path as exists.
func resolveLinks(path string, followLast bool) string {
	for range maxLinks {
		dir, name := filepath.Split(strings.TrimRight(path, "/"))
		if name == "" {
			return "/"
		}
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil {
			resolved = resolveLinks(dir, false)
		}
		path = filepath.Join(resolved, name)
		target, err := os.Readlink(path)
		if err != nil || !followLast {
			break
		}
		if !filepath.IsAbs(target) {
			target = resolved + "/" + target
		}
		path = target
	}
	return path
}

// Dial implements System.
func (m *Machine) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

// Changed implements System.
func (m *Machine) Changed() {}

// Note tells the System of something that the code is about to read.
func (in *Interp) Note(kind InputKind, name string) { in.System.Note(Input{kind, name}) }

// Now reads the System's clock.
func (in *Interp) Now() time.Time {
	in.Note(Clock, "")
	return in.System.Now().Round(0).Local()
}
