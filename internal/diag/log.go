package diag

import (
	"errors"
	"fmt"
	"slices"
)

// Level is one of Puppet's log levels.
type Level int

// The levels, quietest first.
const (
	Debug Level = iota
	Info
	Notice
	Warning
	Err
	Alert
	Emerg
	Crit
)

var levelNames = [...]string{"debug", "info", "notice", "warning", "err", "alert", "emerg", "crit"}

func (l Level) String() string { return levelNames[l] }

// ParseLevel reads a level by Puppet's name for it.
func ParseLevel(name string) (Level, bool) {
	for l, known := range levelNames {
		if name == known {
			return Level(l), true
		}
	}
	return Notice, false
}

// Entry is one log message.
type Entry struct {
	Level   Level
	Source  string // "Scope(Class[App])", "/Stage[main]/App/File[/x]/mode", or ""
	Message string
	At      Pos    // printed after the message when known
	Code    string // a stable name for a kind of warning, such as "legacy-fact"
	Detail  *Error // what a terminal can add, if anything
}

// Log receives entries. A nil Log discards them.
type Log func(Entry)

// Emit sends one entry.
func (l Log) Emit(e Entry) {
	if l != nil {
		l(e)
	}
}

// Printf sends a message that has no source or position.
func (l Log) Printf(level Level, format string, args ...any) {
	if l != nil {
		l(Entry{Level: level, Message: fmt.Sprintf(format, args...)})
	}
}

// Error sends err, with its details if it is a diagnostic. Joined diagnostics are sent one by one.
func (l Log) Error(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && !slices.ContainsFunc(joined.Unwrap(), plain) {
		for _, part := range joined.Unwrap() {
			l.Error(part)
		}
		return
	}
	l.Emit(Entry{Level: Err, Message: err.Error(), Detail: Locate(err, Pos{})})
}

func plain(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return !ok
}
