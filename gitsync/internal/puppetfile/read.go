package puppetfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

const (
	maxSize = 4 << 20
	longest = time.Minute
)

const quotedControlBranch = "':control_branch' in quotes names no ref, so only a default branch can be deployed; " +
	"without quotes it follows the control repo"

// Read evaluates an environment's Puppetfile. If there is none, the error matches fs.ErrNotExist.
func Read(ctx context.Context, env Environment) (*File, error) {
	f, err := os.Open(filepath.Join(env.Dir, "Puppetfile"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxSize {
		return nil, fmt.Errorf("the Puppetfile is larger than %d MiB", maxSize>>20)
	}
	return Evaluate(ctx, env, string(text))
}

// Evaluate runs the text of an environment's Puppetfile, which is Ruby with four verbs.
func Evaluate(ctx context.Context, env Environment, text string) (*File, error) {
	const name = "Puppetfile"
	dir := env.Dir
	if strings.Contains(strings.TrimSpace(text), "\r") && !strings.Contains(text, "\n") { // to Ruby one line, often all comment
		return nil, diag.Errorf(diag.At(name, 1), "the Puppetfile's lines end in CR alone: save it with LF or CRLF")
	}
	file := &File{}
	in := lib.New()
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	in.Context = ctx
	defer lib.Close(in)
	warnOfCheckout := sync.OnceFunc(func() {
		file.warn(diag.At(name, int(in.Pos().Line)), "the Puppetfile looks into .git, which r10k's environment has and a snapshot does not (@librarian.environment.ref gives the branch)")
	})
	in.System = &machine{Machine: ruby.Machine{Commands: true}, store: filepath.Join(dir, ".git"), onLook: warnOfCheckout}
	installLibrarian(in, env, file)
	// They lie above the Puppetfile's own methods, so that its mod can call super.
	verbs := in.NewClass("R10K::ModuleLoader::Puppetfile::DSL", nil)
	in.Include(ruby.ObjectClass, verbs)
	ignore := func(*ruby.Call) ruby.Value { return nil }
	in.Def(verbs, "forge", 1, 1, ignore) // the host's config names the Forge
	in.Def(verbs, "exclusion", 1, 1, ignore)
	in.Def(verbs, "moduledir", 1, 1, func(c *ruby.Call) ruby.Value {
		file.moduledir = inside(dir, c.Text(0))
		return nil
	})
	in.Def(verbs, "mod", 1, 2, func(c *ruby.Call) ruby.Value {
		var options []option
		version := ""
		if hash, ok := c.Arg(1).(*ruby.Hash); ok {
			for key, value := range hash.All() {
				o := option{strings.TrimPrefix(word(in, key), ":"), word(in, value)}
				if value == nil && o.name == "exclude_spec" {
					o.value = "false"
				} else if value == nil { // as from an ENV variable that is not set
					continue
				}
				if _, quoted := value.(*ruby.String); quoted && o.value == ControlBranch {
					file.warn(diag.At(name, int(in.Pos().Line)), "%s", quotedControlBranch)
					o.value = ""
				}
				if o.name == "install_path" {
					o.value = inside(dir, o.value)
				}
				options = append(options, o)
			}
		} else {
			version = word(in, c.Arg(1))
		}
		// The text may hold credentials, so the position does not carry it.
		at := diag.At(name, int(in.Pos().Line))
		if err := file.declare(at, c.Text(0), version, options); err != nil {
			return in.Abort(diag.Locate(err, at))
		}
		return nil
	})
	_, err := in.EvalString(filepath.Join(dir, name), strings.TrimPrefix(text, "\ufeff"))
	if err == nil {
		return file, nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, diag.Errorf(diag.At(name, int(in.Pos().Line)), "the Puppetfile was still running when its time was up")
	}
	problem := diag.Locate(err, diag.Pos{})
	if raised, ok := errors.AsType[*ruby.Exception](err); ok {
		problem.At = raised.At
	}
	at := problem.At
	if at.File() == "" || filepath.Base(at.File()) == name {
		at = diag.At(name, int(at.Line)) // dir is a scratch folder, gone by the time that anyone reads this
	}
	return nil, &diag.Error{Message: problem.Message, At: at}
}

// machine lets a Puppetfile run commands, as r10k does, but for those of git that need a checkout. A snapshot is none, so git
// would fail or speak of another repository, and the Puppetfile would go on to choose other modules without a word.
type machine struct {
	ruby.Machine
	store  string // where a checkout has git's files
	onLook func() // for each read of those
}

func (m *machine) Note(input ruby.Input) {
	if input.Name == m.store || strings.HasPrefix(input.Name, m.store+"/") {
		m.onLook()
	}
}

func (m *machine) Start(cmd *exec.Cmd) error {
	needsNoCheckout := regexp.MustCompile(`git\s+(ls-remote(\s+-\S+)*\s+['"]?[^-\s]\S*[/:]|(--)?version\b)`)
	rest := needsNoCheckout.ReplaceAllString(strings.Join(cmd.Args, " "), "")
	if regexp.MustCompile(`(^|[\s/;|&(])git(\s|$)`).MatchString(rest) {
		return &ruby.Refusal{Construct: "running git from a Puppetfile (@librarian.environment.ref gives the branch)"}
	}
	return m.Machine.Start(cmd)
}

// inside makes a path under dir relative to it.
func inside(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsAbs(path) && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func word(in *ruby.Interp, v ruby.Value) string {
	if symbol, ok := v.(ruby.Symbol); ok {
		return ":" + string(symbol)
	}
	return in.ToS(v)
}
