package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/pullet/gitsync/internal/objects"
)

// The git program is used only in a repository on this machine, which git has made: for reflogs
// and the like, refs in a reftable, the user's settings, and the files that a partial clone left out.

func haveGit() bool {
	_, err := exec.LookPath("git")
	return err == nil
}

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	return cmd
}

func gitOutput(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := gitCommand(ctx, dir, args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		complaint, _, _ := strings.Cut(string(failed.Stderr), "\n")
		err = errors.New(complaint)
	}
	return strings.TrimSpace(string(out)), err
}

// revParse takes two steps, since ":/text" would read "^{commit}" as part of the text.
func revParse(ctx context.Context, dir, name string) (plumbing.Hash, error) {
	hash, err := gitOutput(ctx, dir, "rev-parse", "--verify", "--end-of-options", name)
	if err == nil {
		hash, err = gitOutput(ctx, dir, "rev-parse", "--verify", hash+"^{commit}")
	}
	if err == nil && !plumbing.IsHash(hash) {
		err = errors.New("it is not one commit")
	}
	if err != nil {
		return plumbing.ZeroHash, fmt.Errorf("%w in %s: %s (%w)", ErrNoCommit, dir, name, err)
	}
	return plumbing.NewHash(hash), nil
}

// ConvertsLineEnds reports whether the store is a work tree's that is checked out with core.autocrlf.
func (s *Store) ConvertsLineEnds(ctx context.Context) bool {
	if !s.IsLocal() {
		return false
	}
	setting, _ := gitOutput(ctx, s.Remote.Path(), "config", "--type=bool-or-str", "core.autocrlf") // it fails if that is not set
	return setting == "true"
}

func (l *local) readReftable(ctx context.Context, values map[string]string) error {
	listing, err := gitOutput(ctx, l.path, "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return fmt.Errorf("its refs are in a reftable, which takes the git program to read: %w", err)
	}
	addListed(values, listing)
	values["HEAD"], _ = gitOutput(ctx, l.path, "rev-parse", "--verify", "HEAD") // a new branch has no commit
	return nil
}

// catFile has git fetch and hand over objects. It starts git on first use.
type catFile struct {
	ctx     context.Context
	dir     string
	cmd     *exec.Cmd
	asks    io.WriteCloser
	answers *bufio.Reader
}

func (c *catFile) start() error {
	cmd := gitCommand(c.ctx, c.dir, "cat-file", "--batch")
	asks, errIn := cmd.StdinPipe()
	answers, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("it was left out of this partial clone, and takes the git program to fetch: %w", err)
	}
	c.cmd, c.asks, c.answers = cmd, asks, bufio.NewReader(answers)
	return nil
}

func (c *catFile) get(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	if c.cmd == nil {
		if err := c.start(); err != nil {
			return nil, err
		}
	}
	_, _ = fmt.Fprintln(c.asks, hash) // if git has ended, the read says so
	header, _ := c.answers.ReadString('\n')
	var echo, kindName string
	var size int64
	_, errHeader := fmt.Sscan(header, &echo, &kindName, &size)
	kind, errKind := plumbing.ParseObjectType(kindName)
	if errHeader != nil || errKind != nil {
		return nil, errors.New("it was left out of this partial clone, and git could not fetch it")
	}
	found, err := objects.InMemory(kind, size, c.answers)
	_, _ = c.answers.ReadByte() // a newline follows
	return found, err
}

func (c *catFile) close() {
	if c.cmd != nil {
		_ = c.cmd.Process.Kill() // it may be in the middle of an answer
		_ = c.cmd.Wait()
	}
}
