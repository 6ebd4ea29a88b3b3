package lib

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"example.com/pullet/internal/ruby"
)

// readSize is how much a stream asks the system for at once.
const readSize = 16 << 10

// A stream is the state of any IO: a file, a pipe, a socket or a StringIO. Writes are not buffered.
type stream struct {
	name     string
	encoding string
	lines    int
	syncs    bool // what sync= was given
	// A side that is closed, or was never open, is nil. Both may be the same file.
	r io.ReadCloser
	w io.WriteCloser

	ahead   string        // read from r, and not yet by the code
	pending bool          // Ruby would have ahead in its own buffer too, as it does after gets, getc or eof?
	timeout time.Duration // IO#timeout
	child   *child        // of a popen
}

// A memory is the String behind a StringIO. A stream reads it in place.
type memory struct {
	content *ruby.String
	offset  int
	appends bool
}

func (m *memory) rest() string { return m.content.Text()[min(m.offset, len(m.content.Text())):] }

func (*memory) Read([]byte) (int, error) { return 0, io.EOF }
func (*memory) Close() error             { return nil }

func (m *memory) Write(p []byte) (int, error) {
	old := m.content.Text()
	if m.appends {
		m.offset = len(old)
	}
	if m.offset >= len(old) {
		m.content.Append(strings.Repeat("\x00", m.offset-len(old)) + string(p))
	} else {
		m.content.Set(old[:m.offset] + string(p) + old[min(m.offset+len(p), len(old)):])
	}
	m.offset += len(p)
	return len(p), nil
}

func (m *memory) Seek(offset int64, whence int) (int64, error) {
	offset += int64([...]int{0, m.offset, len(m.content.Text())}[whence])
	if offset < 0 {
		return 0, syscall.EINVAL
	}
	m.offset = int(offset)
	return offset, nil
}

// device gives whichever side is open, or nil.
func (s *stream) device() io.Closer {
	if s.r != nil {
		return s.r
	}
	return s.w
}

func opened(c *call) *stream {
	s := state[*stream](c)
	if s.device() == nil {
		c.Raise(ruby.IOError, "closed stream")
	}
	return s
}

func readable(c *call) *stream {
	if s := state[*stream](c); s.r == nil && c.IsA(c.Self, stringIOClass) || opened(c).r == nil {
		c.Raise(ruby.IOError, "not opened for reading")
	}
	return state[*stream](c)
}

func writable(c *call) *stream {
	if s := state[*stream](c); s.w == nil && c.IsA(c.Self, stringIOClass) || opened(c).w == nil {
		c.Raise(ruby.IOError, "not opened for writing")
	}
	return state[*stream](c)
}

// bounded runs a read or a write that may block, and ends it at a stop or after limit.
func bounded(in *interp, device any, limit time.Duration, operation func() error) error {
	d, ok := device.(interface{ SetDeadline(time.Time) error })
	if !ok || d.SetDeadline(time.Now().Add(limit)) != nil {
		return operation() // a regular file, which never blocks
	}
	interrupted := make(chan struct{})
	cancel := context.AfterFunc(in.Ctx(), func() {
		_ = d.SetDeadline(time.Now())
		close(interrupted)
	})
	err := operation()
	if !cancel() {
		<-interrupted
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		in.CheckStop()
	}
	return err
}

// await is bounded with the stream's own limit. It raises any error but the end of the input.
func (s *stream) await(in *interp, device any, what string, operation func() error) {
	limit := in.WaitLimit()
	if s.timeout > 0 {
		limit = s.timeout
	}
	err := bounded(in, device, limit, operation)
	switch timedOut := errors.Is(err, os.ErrDeadlineExceeded); {
	case timedOut && s.timeout > 0:
		in.Raise(ioTimeout, "Blocking operation timed out!")
	case timedOut:
		in.Exceed("a wait of more than %v", limit)
	case err == nil || errors.Is(err, io.EOF):
	case s.name != "":
		RaiseErrno(in, err, " @ "+what+" - "+s.name)
	default:
		RaiseErrno(in, err, "")
	}
}

// available is what can be read without asking the system.
func (s *stream) available() string {
	if m, ok := s.r.(*memory); ok {
		return m.rest()
	}
	return s.ahead
}

// isBuffered reports whether Ruby would hold input that the code has not yet taken.
func (s *stream) isBuffered() bool { return s.pending && s.ahead != "" }

func (s *stream) consume(n int) string {
	taken := s.available()[:n]
	if m, ok := s.r.(*memory); ok {
		m.offset += n
	} else {
		s.ahead = s.ahead[n:]
	}
	return taken
}

// fill reads more, and reports whether there was any.
func (s *stream) fill(in *interp) bool {
	if _, ok := s.r.(*memory); ok {
		return false
	}
	in.Step()
	// The room doubles, and is filled as far as it can be at once, so a large file is copied few times.
	room, n := make([]byte, max(readSize, len(s.ahead))), 0
	s.await(in, s.r, "io_fread", func() (err error) {
		n, err = s.r.Read(room)
		return err
	})
	joinCost(in, len(s.ahead), n)
	s.pending = s.pending && s.ahead != ""
	s.ahead += string(room[:n])
	return n > 0
}

// need reads until n bytes are available or the input ends, and returns how many of them are.
func (s *stream) need(in *interp, n int) int {
	for len(s.available()) < n && s.fill(in) {
	}
	return min(n, len(s.available()))
}

// unread gives back to a file what was read ahead, so that its position is the one that the code sees.
func (s *stream) unread() {
	if seeker, ok := s.r.(io.Seeker); ok && s.ahead != "" {
		if _, err := seeker.Seek(-int64(len(s.ahead)), io.SeekCurrent); err == nil {
			s.ahead = ""
		}
	}
}

func (s *stream) write(in *interp, text string) int {
	if m, ok := s.w.(*memory); ok {
		if m.content.Frozen() {
			in.Raise(ruby.IOError, "not opened for writing")
		}
		extend(in, m.offset, len(text))
	} else {
		defer in.System.Changed()
	}
	s.unread()
	s.await(in, s.w, "io_write", func() error {
		_, err := io.WriteString(s.w, text)
		return err
	})
	return len(text)
}

func (s *stream) seek(in *interp, offset, whence int) int {
	seeker, ok := s.device().(io.Seeker)
	if !ok {
		RaiseErrno(in, syscall.ESPIPE, "")
	}
	if whence < io.SeekStart || whence > io.SeekEnd {
		RaiseErrno(in, syscall.EINVAL, "")
	}
	s.unread()
	at, err := seeker.Seek(int64(offset), whence)
	RaiseErrno(in, err, "")
	return int(at)
}

// closeRead and closeWrite close one side, and the device unless the other side still has it.
func (s *stream) closeRead() (err error) {
	if s.r != nil && io.Closer(s.r) != io.Closer(s.w) {
		err = s.r.Close()
	}
	s.r, s.ahead = nil, ""
	return err
}

func (s *stream) closeWrite() (err error) {
	half, canHalfClose := s.w.(interface{ CloseWrite() error })
	if s.w != nil && io.Closer(s.r) != io.Closer(s.w) {
		err = s.w.Close()
	} else if canHalfClose {
		err = half.CloseWrite()
	}
	s.w = nil
	return err
}

func (s *stream) close(in *interp) {
	err := errors.Join(s.closeRead(), s.closeWrite())
	if p := s.child; p != nil {
		s.child = nil
		p.reap(in)
	}
	RaiseErrno(in, err, " @ fptr_finalize - "+s.name)
}

// withoutBlock passes a call's arguments, but not its block, to another method.
func withoutBlock(c *call, self value, name string) value {
	blockless := *c
	blockless.Block = nil
	return blockless.Forward(self, name, 0)
}

// closing gives an IO to the call's block, if there is one, and closes it afterwards.
func closing(c *call, object value) (result value) {
	if c.Block == nil {
		return object
	}
	c.Ensure(func() { result = c.Yield(object) }, func() { c.Send(object, "close") })
	return result
}

// A console is STDOUT or STDERR, whose text goes to Interp.Print.
type console struct{ in *interp }

func (c console) Write(p []byte) (int, error) {
	if c.in.Print != nil {
		c.in.Print(string(p))
	}
	return len(p), nil
}

func (console) Close() error { return nil }
