package host

import (
	"errors"
	"slices"
	"strings"
)

// OutputError is a failure, with what the command behind it printed.
type OutputError struct {
	Err    error
	Output string
	Cause  string // the line of Output that matters, where the caller knows better than TellingLine
}

func (e *OutputError) Error() string { return e.Err.Error() }
func (e *OutputError) Unwrap() error { return e.Err }

// OutputOf gives what the command behind a failure printed, and the line of it that matters.
// It gives nothing for a command that is secret.
func OutputOf(err error) (output, cause string) {
	if printed, ok := errors.AsType[*OutputError](err); ok {
		output, cause = printed.Output, printed.Cause
	} else if exit, ok := errors.AsType[*ExitError](err); ok && !exit.command.Secret {
		output = exit.Stdout + exit.Stderr
	}
	if cause == "" {
		cause = TellingLine(output)
	}
	return strings.TrimSpace(output), cause
}

// TellingLine picks the line of a failed command's output that most likely says why it failed: the first that is marked
// as an error, since later ones tend to be its consequences; or else the last that reads like a complaint; or else the last.
func TellingLine(output string) string {
	var complaint, last string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		lower := strings.ToLower(line)
		switch {
		case line == "":
			continue
		case markedAsError(lower):
			return line
		case complains(lower):
			complaint = line
		}
		last = line
	}
	if complaint != "" {
		return complaint
	}
	return last
}

func markedAsError(lower string) bool {
	startsWith := func(text string, marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(text, mark) })
	}
	_, afterProgram, _ := strings.Cut(lower, ": ")
	return startsWith(lower, "e: ", "error: ", "fatal: ", "no match for ", "problem: ") ||
		startsWith(afterProgram, "error: ", "error processing ", "fatal: ", "[emerg] ", "depends: ")
}

// complains reports whether a line has any of the words by which programs say that something is wrong.
func complains(lower string) bool {
	words := []string{
		"error", "fatal", "fail", "cannot", "can't", "could not", "unable", "denied", "refused",
		"no such", "not found", "does not exist", "invalid", "unknown", "already", "timed out", "no space",
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
}
