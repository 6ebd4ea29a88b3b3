// Package worker runs a session of package rubytypes in a child process, on the host's Puppet or OpenVox
// libraries. It is the fallback for a type that the built-in interpreter cannot run.
package worker

import (
	"context"
	_ "embed" // the script
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/puppet/pcore"
)

//go:embed worker.rb
var script string

const (
	exitTimeout   = 30 * time.Second
	maxStarts     = 4 // so that a type which always hangs cannot hold up the run for long
	maxLine       = 256 << 20
	missingStatus = 3 // how the script exits if it cannot load Puppet
)

// ErrUnavailable is the failure of every request on a host without Puppet's libraries.
var ErrUnavailable = errors.New("it needs Ruby and Puppet's libraries, which this host lacks: " +
	"install the openvox-agent or puppet-agent package (its service need not run)")

// Request is one call of a session's method.
type Request struct {
	Op   string
	Ref  string // of the resource that it is about
	Args pcore.Value
	// Lasting says that later requests build on it, so that it is made again to any later process.
	Lasting bool
	// Changes says that it changes the host.
	Changes bool
}

// Exception is what Ruby code raised, as against a failure of what runs it.
type Exception string

func (e Exception) Error() string { return string(e) }

// Answer serves what a session asks while it works on a request.
type Answer func(ctx context.Context, question string, args pcore.Array) (pcore.Value, error)

// Config is what a Worker runs.
type Config struct {
	Session string        // the Ruby that defines Pullet::Session
	Setup   pcore.Value   // for Pullet::Setup
	Timeout time.Duration // for each request
	Answer  Answer
}

// Worker is the child process of one run. It starts on demand, and again after it dies.
type Worker struct {
	config  Config
	rubies  []string // the interpreters to try, in order
	process *process
	starts  int
	lost    error     // why it will not start again
	history []Request // what a new process must be told
}

// New makes a Worker, without starting it.
func New(config Config) *Worker {
	return &Worker{config: config, rubies: []string{"/opt/puppetlabs/puppet/bin/ruby", "/usr/bin/ruby", "ruby"}}
}

// message is a line in either direction. The script answers a request with any number of
// questions, each of which gets a result or an error, and then with a result or an error of its own.
type message struct {
	Op       string          `json:"op,omitempty"`
	Ref      string          `json:"ref,omitempty"`
	Question string          `json:"question,omitempty"`
	Args     json.RawMessage `json:"args,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Error    *string         `json:"error,omitempty"`
}

// Call makes a request.
func (w *Worker) Call(ctx context.Context, r Request) (pcore.Value, error) {
	if w.process == nil {
		if err := w.start(ctx); err != nil {
			return nil, err
		}
	}
	result, err := w.exchange(ctx, r, w.config.Answer)
	if err == nil && r.Lasting {
		w.history = append(w.history, r)
	}
	return result, err
}

func (w *Worker) start(ctx context.Context) error {
	if w.lost != nil {
		return w.lost
	}
	w.starts++
	if w.starts > maxStarts {
		w.lost = fmt.Errorf("the Ruby worker was lost %d times in this run, so it is not started again", maxStarts)
		return w.lost
	}
	w.lost = ErrUnavailable
	for _, name := range w.rubies {
		ruby := host.Which(name)
		if ruby == "" {
			continue
		}
		w.process, w.lost = spawn(ruby, script+w.config.Session+"Pullet::Channel.serve\n")
		if w.lost == nil {
			_, w.lost = w.exchange(ctx, Request{Op: "configure", Args: w.config.Setup}, w.config.Answer)
		}
		if !errors.Is(w.lost, ErrUnavailable) {
			break
		}
	}
	for i := 0; i < len(w.history) && w.lost == nil; i++ {
		_, w.lost = w.exchange(ctx, w.history[i], w.answerAgain)
	}
	if w.lost != nil && w.process != nil {
		_ = w.drop(w.lost)
	}
	return w.lost
}

// answerAgain serves a request that is being repeated, whose effects on the run have been had.
func (w *Worker) answerAgain(ctx context.Context, question string, args pcore.Array) (pcore.Value, error) {
	if !strings.HasPrefix(question, "fact") {
		return nil, nil
	}
	return w.config.Answer(ctx, question, args)
}

func (w *Worker) exchange(ctx context.Context, r Request, answer Answer) (pcore.Value, error) {
	p := w.process
	deadline := time.Now().Add(w.config.Timeout)
	_, _ = p.requests.SetWriteDeadline(deadline), p.replies.SetReadDeadline(deadline)
	defer context.AfterFunc(ctx, func() { _ = p.replies.SetReadDeadline(time.Now()) })()
	out := message{Op: r.Op, Ref: r.Ref, Args: encode(r.Args)}
	for {
		if err := json.NewEncoder(p.requests).Encode(out); err != nil {
			return nil, w.drop(err)
		}
		if !p.lines.Scan() {
			return nil, w.drop(p.lines.Err())
		}
		var in message
		switch err := json.Unmarshal(p.lines.Bytes(), &in); {
		case err != nil:
			return nil, w.drop(errors.New("it sent something unreadable"))
		case in.Question != "":
			out = reply(ctx, in, answer)
		case in.Error != nil:
			return nil, Exception(*in.Error)
		default:
			return decode(in.Result)
		}
	}
}

func reply(ctx context.Context, asked message, answer Answer) message {
	v, err := decode(asked.Args)
	if err == nil {
		args, _ := v.(pcore.Array)
		v, err = answer(ctx, asked.Question, args)
	}
	if err != nil {
		return message{Error: new(err.Error())}
	}
	return message{Result: encode(v)}
}

// encode gives Puppet's rich data, in which bytes that are not UTF-8 are Binary.
func encode(v pcore.Value) json.RawMessage {
	if v == nil {
		return nil
	}
	v, _ = pcore.Rewrite(v, func(v pcore.Value) (pcore.Value, error) {
		if text, ok := v.(pcore.String); ok && !utf8.ValidString(string(text)) {
			return pcore.Binary(text), nil
		}
		return v, nil
	})
	return pcore.JSON(pcore.ToData(v))
}

func decode(data json.RawMessage) (pcore.Value, error) {
	if len(data) == 0 {
		return pcore.Undef, nil
	}
	v, err := pcore.ParseJSON(data)
	if err != nil {
		return nil, err
	}
	return pcore.FromData(v, nil)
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

// Close ends the process.
func (w *Worker) Close() {
	w.lost = errors.New("the Ruby worker is closed")
	if w.process != nil {
		w.process.stop(exitTimeout)
		w.process = nil
	}
}
