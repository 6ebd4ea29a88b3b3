// Package worker applies the resources that only Ruby can, through a child process that
// uses the host's Puppet or OpenVox libraries. The engine keeps the graph and the events.
package worker

import (
	"bufio"
	"context"
	_ "embed" // the script
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
)

//go:embed worker.rb
var script string

const (
	defaultTimeout = 15 * time.Minute
	exitTimeout    = 30 * time.Second
	maxStarts      = 4 // so that a type which always hangs cannot hold up the run for long
	maxLine        = 256 << 20
	missingStatus  = 3 // how the script exits if it cannot load Puppet
)

// ErrUnavailable is the failure of every Ruby resource on a host without Puppet's libraries.
var ErrUnavailable = errors.New("it needs Ruby and Puppet's libraries, which this host lacks: " +
	"install the openvox-agent or puppet-agent package (its service need not run)")

// Config is what the worker needs to know of the run.
type Config struct {
	Certname    string   `json:"certname"`
	Environment string   `json:"environment"`
	Modules     []string `json:"modules"` // directories, in order of precedence
	StateDir    string   `json:"state_dir"`
	Noop        bool     `json:"noop"`
	ShowDiff    bool     `json:"show_diff"`

	Timeout time.Duration    `json:"-"` // for each request
	Log     diag.Log         `json:"-"`
	Catalog resource.Catalog `json:"-"`
}

// Worker is the Ruby side of one run. It starts on demand, and again after it dies.
type Worker struct {
	config  Config
	rubies  []string // the interpreters to try, in order
	process *process
	starts  int
	lost    error     // why it will not start again
	history []request // what a new process must be told
	made    map[catalog.Ref]traits
	current *resource.Decl // the resource that the request in hand is about
}

// New makes a Worker, without starting it.
func New(config Config) *Worker {
	if config.Timeout == 0 {
		config.Timeout = defaultTimeout
	}
	rubies := []string{"/opt/puppetlabs/puppet/bin/ruby", "/usr/bin/ruby", "ruby"}
	return &Worker{config: config, rubies: rubies, made: map[catalog.Ref]traits{}}
}

// request is one line to the script, which answers with any number of log lines and then a result or an error.
type request struct {
	Op   string `json:"op"`
	Ref  string `json:"ref,omitempty"`
	Args any    `json:"args,omitempty"`
}

type reply struct {
	Log    *logLine        `json:"log"`
	Error  *string         `json:"error"`
	Result json.RawMessage `json:"result"`
}

type logLine struct{ Level, Ref, Property, Message string }

// rubyError is an exception, as against a failure of the process.
type rubyError string

func (e rubyError) Error() string { return string(e) }

// call makes a request. One that is lasting is made again to any later process.
func (w *Worker) call(ctx context.Context, r request, result any, lasting bool) error {
	if w.process == nil {
		if err := w.start(ctx); err != nil {
			return err
		}
	}
	err := w.exchange(ctx, r, result, w.log)
	if err == nil && lasting {
		w.history = append(w.history, r)
	}
	return err
}

func (w *Worker) start(ctx context.Context) error {
	if w.lost != nil {
		return w.lost
	}
	if w.starts++; w.starts > maxStarts {
		w.lost = fmt.Errorf("the Ruby worker was lost %d times in this run, so it is not started again", maxStarts)
		return w.lost
	}
	w.lost = ErrUnavailable
	for _, ruby := range w.rubies {
		if ruby = host.Which(ruby); ruby == "" {
			continue
		}
		if w.process, w.lost = spawn(ruby); w.lost == nil {
			w.lost = w.exchange(ctx, request{Op: "configure", Args: w.config}, nil, w.log)
		}
		if !errors.Is(w.lost, ErrUnavailable) {
			break
		}
	}
	for i := 0; i < len(w.history) && w.lost == nil; i++ {
		w.lost = w.exchange(ctx, w.history[i], nil, func(logLine) {})
	}
	if w.lost != nil && w.process != nil {
		_ = w.drop(w.lost)
	}
	return w.lost
}

func (w *Worker) exchange(ctx context.Context, r request, result any, log func(logLine)) error {
	p := w.process
	deadline := time.Now().Add(w.config.Timeout)
	_, _ = p.requests.SetWriteDeadline(deadline), p.replies.SetReadDeadline(deadline)
	defer context.AfterFunc(ctx, func() { _ = p.replies.SetReadDeadline(time.Now()) })()
	if err := json.NewEncoder(p.requests).Encode(r); err != nil {
		return w.drop(err)
	}
	for p.lines.Scan() {
		var answer reply
		switch err := json.Unmarshal(p.lines.Bytes(), &answer); {
		case err != nil:
			return w.drop(errors.New("it sent something unreadable"))
		case answer.Log != nil:
			log(*answer.Log)
		case answer.Error != nil:
			return rubyError(*answer.Error)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(answer.Result, result)
		}
	}
	return w.drop(p.lines.Err())
}

// drop ends a process that has failed, and says how it did.
func (w *Worker) drop(cause error) error {
	p := w.process
	w.process = nil
	hung := errors.Is(cause, os.ErrDeadlineExceeded) && !p.ended()
	if hung {
		p.stop(0)
		return fmt.Errorf("the Ruby worker did not answer within %s, and was killed", w.config.Timeout)
	}
	p.stop(time.Second)
	if p.cmd.ProcessState.ExitCode() == missingStatus && len(w.history) == 0 {
		return ErrUnavailable
	}
	return fmt.Errorf("the Ruby worker died (%s)", p.cmd.ProcessState)
}

func (w *Worker) log(line logLine) {
	level, _ := diag.ParseLevel(line.Level)
	d := w.current
	if ref, ok := catalog.ParseRef(line.Ref); ok {
		if named := w.config.Catalog.Find(ref.Type, ref.Title); named != nil {
			d = named
		}
	}
	// A type may print a diff of its own, or quote a secret in a form that masking cannot know.
	if d != nil && level != diag.Err && level != diag.Warning && d.Owner.Secret() {
		if level == diag.Debug {
			return
		}
		line.Message = "[redacted]"
	}
	if d == nil || line.Ref == "" {
		w.config.Log.Emit(diag.Entry{Level: level, Message: line.Message})
	} else {
		d.Owner.Log(level, line.Property, line.Message)
	}
}

// Close lets providers finish their work, and ends the process.
func (w *Worker) Close() {
	w.lost, w.current = errors.New("the Ruby worker is closed"), nil
	if w.process == nil {
		return
	}
	if err := w.exchange(context.Background(), request{Op: "finish"}, nil, w.log); err != nil {
		w.config.Log.Printf(diag.Err, "Ruby providers could not finish: %v", err)
	}
	if w.process != nil {
		w.process.stop(exitTimeout)
		w.process = nil
	}
}

type process struct {
	cmd               *exec.Cmd
	requests, replies *os.File
	lines             *bufio.Scanner
	exited            chan struct{}
}

// spawn runs the script with requests on descriptor 3 and replies on 4, out of the way of what providers print.
func spawn(ruby string) (*process, error) {
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		_ = requests.Close()
		return nil, err
	}
	defer theirReplies.Close()
	p := &process{cmd: exec.Command(ruby, "-W0", "-Eutf-8", "-"), requests: requests, replies: replies, exited: make(chan struct{})}
	p.cmd.Stdin, p.cmd.WaitDelay = strings.NewReader(script), time.Second
	p.cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.lines = bufio.NewScanner(replies)
	p.lines.Buffer(nil, maxLine)
	if err := p.cmd.Start(); err != nil {
		_, _ = requests.Close(), replies.Close()
		return nil, fmt.Errorf("start the Ruby worker: %w", err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
		_ = replies.SetReadDeadline(time.Now().Add(time.Second)) // a fork of it may still hold the pipe
	}()
	return p, nil
}

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// stop ends the requests, which makes the script exit, and kills its group if that takes too long.
func (p *process) stop(patience time.Duration) {
	_ = p.requests.Close()
	select {
	case <-p.exited:
	case <-time.After(patience):
		for _, child := range children(p.cmd.Process.Pid) {
			_ = syscall.Kill(-child, syscall.SIGKILL) // Puppet gives each command a session of its own
		}
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		<-p.exited
	}
	_ = p.replies.Close()
}

func children(pid int) (pids []int) {
	list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for field := range strings.FieldsSeq(string(list)) {
		var child int
		if _, err := fmt.Sscan(field, &child); err == nil && child > 1 {
			pids = append(pids, child)
		}
	}
	return pids
}
