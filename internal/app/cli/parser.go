package cli

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/syntax"
)

func init() { register(newParser) }

func newParser(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "parser", Short: "Check the syntax of manifests", GroupID: groupPuppet}
	cmd.AddCommand(newValidate(a, "manifests", ".pp", syntax.Parse))
	return cmd
}

type parseFunc func(*diag.Source) (*syntax.File, error)

// newValidate makes the validate command for one kind of file.
func newValidate(a *app, what, extension string, parse parseFunc) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [FILE|DIR]...",
		Short: "Check the syntax of " + what + ", without running them",
		Long: "Check each FILE, and each " + extension + " file below each DIR; with neither, standard input.\n" +
			"It reports every file that is wrong and exits 1, or prints nothing and exits 0.",
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := a.config()
			if err != nil {
				return err
			}
			v := validation{parse: parse, extension: extension, strict: c.Strict, log: a.log()}
			if len(args) == 0 {
				v.check(readSource("", cmd.InOrStdin()))
			}
			for _, path := range args {
				v.walk(path)
			}
			if v.failed {
				return exit(1)
			}
			return nil
		},
	}
	settingFlags(cmd, "strict")
	return cmd
}

type validation struct {
	parse     parseFunc
	extension string
	strict    string
	log       diag.Log
	failed    bool
}

func (v *validation) fail(err error) {
	v.log.Error(err)
	v.failed = true
}

func (v *validation) walk(root string) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		v.check(openSource(root))
		return
	}
	found := false
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("list %s: %w", root, err)
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(path, v.extension):
			found = true
			v.check(openSource(filepath.Join(root, path)))
		}
		return nil
	})
	if err != nil {
		v.fail(err)
	} else if !found {
		v.log.Printf(diag.Warning, "There is no %s file in %s", v.extension, root)
	}
}

func (v *validation) check(src *diag.Source, err error) {
	var file *syntax.File
	if err == nil {
		file, err = v.parse(src)
	}
	if err != nil {
		v.fail(err)
		return
	}
	for _, w := range file.Warnings {
		problem := &diag.Error{Message: w.Message, At: w.At.In(src)}
		if w.Strict && v.strict == "error" {
			v.fail(problem)
		} else if !w.Strict || v.strict == "warning" {
			v.log.Emit(diag.Entry{Level: diag.Warning, Message: w.Message, At: problem.At, Detail: problem})
		}
	}
}

func openSource(path string) (*diag.Source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readSource(path, f)
}

// readSource reads code, but no more than the parser needs to refuse it as too large.
func readSource(path string, r io.Reader) (*diag.Source, error) {
	text, err := io.ReadAll(io.LimitReader(r, syntax.MaxSize+1))
	return &diag.Source{Path: path, Text: string(text)}, err
}
