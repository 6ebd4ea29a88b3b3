package lib

import (
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"example.com/pullet/internal/ruby"
)

var (
	ioClass       = class("IO", ruby.ObjectClass, ruby.Enumerable, fileConstants)
	ioTimeout     = class("IO::TimeoutError", ruby.IOError)
	waitReadable  = module("IO::WaitReadable")
	waitWritable  = module("IO::WaitWritable")
	wouldBlock    = class("IO::EAGAINWaitReadable", ruby.SystemCallError, waitReadable)
	stringIOClass = class("StringIO", ruby.ObjectClass, ruby.Enumerable)
)

func init() {
	ioClass.Define(defineIOClass, defineStream, defineWaiting)
	stringIOClass.Define(defineStream, defineStringIO)
	ruby.ObjectClass.Define(func(t *table) {
		for _, name := range [...]string{"STDOUT", "STDERR"} {
			t.LazyConst(name, func(in *interp) value {
				return ruby.NewObject(ioClass, &stream{name: "<" + name + ">", w: console{in}})
			})
		}
		t.LazyConst("STDIN", func(*interp) value {
			return ruby.NewObject(ioClass, &stream{name: "<STDIN>", r: &memory{content: str("")}})
		})
	})
	ruby.Kernel.Define(func(t *table) {
		t.Function("open", 1, 4, func(c *call) value {
			if name := pathArg(c, 0); strings.HasPrefix(name, "|") || strings.Contains(name, "://") {
				c.Refuse("open on a command or a URL")
			}
			return c.Forward(fileClass, "open", 0)
		})
	})
	ruby.Export(ioClass, stringIOClass)
	ruby.Provide("stringio")
}

// defineStream defines what every kind of IO has.
func defineStream(t *table) {
	defineLineReading(t)
	defineReading(t)
	defineWriting(t)
	definePosition(t)
	t.Def("closed?", 0, 0, func(c *call) value { return ruby.Bool(state[*stream](c).device() == nil) })
	t.Def("close", 0, 0, func(c *call) value {
		state[*stream](c).close(c.Interp)
		return nil
	})
	for name, closeSide := range map[string]func(*stream) error{"close_read": (*stream).closeRead, "close_write": (*stream).closeWrite} {
		t.Def(name, 0, 0, func(c *call) value {
			s := state[*stream](c)
			_, isFile := s.device().(*os.File)
			otherIsOpen := name == "close_read" && s.w != nil || name == "close_write" && s.r != nil
			if isFile && s.child == nil && otherIsOpen {
				c.Raise(ruby.IOError, "closing non-duplex IO")
			}
			RaiseErrno(c.Interp, closeSide(s), "")
			if s.device() == nil {
				s.close(c.Interp)
			}
			return nil
		})
	}
	t.Def("binmode", 0, 0, func(c *call) value {
		opened(c).encoding = binary
		return c.Self
	})
	t.Def("external_encoding", 0, 0, func(c *call) value {
		s := state[*stream](c)
		if _, isFile := s.w.(*os.File); isFile && s.encoding == "" {
			return nil // what is written is not converted
		}
		return encodingName(s.encoding)
	})
	t.Def("set_encoding", 1, 1, func(c *call) value {
		opened(c).encoding = encodingArg(c.Interp, orElse(c.Args[0], encodingName("")))
		return c.Self
	})
	// Nothing is ever buffered, but a file starts by saying that it is.
	t.Def("sync", 0, 0, func(c *call) value {
		s := state[*stream](c)
		return ruby.Bool(s.syncs || s.name == "" || s.name == "<STDERR>")
	})
	t.Def("sync=", 1, 1, func(c *call) value {
		state[*stream](c).syncs = ruby.Truthy(c.Args[0])
		return c.Args[0]
	})
	t.Def("tty? isatty", 0, 0, constant(ruby.False))
}

// A lineFormat is the arguments of gets and its kin.
type lineFormat struct {
	separator value
	limit     int
	chomp     bool
}

func lineFormatOf(c *call) lineFormat {
	named := *c
	f := lineFormat{separator: str("\n"), limit: math.MaxInt, chomp: flag(named.Named(2, openOptions), "chomp")}
	var limit value
	switch {
	case len(named.Args) == 2:
		f.separator, limit = named.Args[0], named.Args[1]
	case c.IsA(named.Arg(0), ruby.NumericClass):
		limit = named.Args[0]
	case len(named.Args) == 1:
		f.separator = named.Args[0]
	}
	if f.separator != nil {
		c.ToStr(f.separator)
	}
	if limit != nil && c.ToInt(limit) >= 0 {
		f.limit = c.ToInt(limit)
	}
	if f.limit == 0 {
		c.Refuse("reading lines with a limit of 0")
	}
	return f
}

// nextLine is gets.
func (s *stream) nextLine(in *interp, f lineFormat) value {
	separator := ""
	if f.separator != nil {
		separator = in.ToStr(f.separator).Text()
	}
	if f.separator != nil && separator == "" {
		in.Refuse("reading a stream by paragraphs")
	}
	end, searched := -1, 0
	for end < 0 {
		text := s.available()
		if i := strings.Index(text[searched:], separator); i >= 0 && separator != "" {
			end = searched + i + len(separator)
		} else if len(text)-utf8.UTFMax >= f.limit || !s.fill(in) {
			end = len(text)
		}
		searched = max(len(text)-len(separator), 0)
	}
	if end == 0 {
		return nil
	}
	if text := s.available(); f.limit < end {
		for end = f.limit; s.encoding == "" && end < len(text) && !utf8.RuneStart(text[end]); {
			end++
		}
	}
	line := s.consume(end)
	s.lines++
	if f.chomp && separator != "" && strings.HasSuffix(line, separator) {
		line = chomp(line, separator)
	}
	return encoded(line, s.encoding)
}

// untilNil yields what next gives, up to the first nil.
func untilNil(next func() value) func(func(value) bool) {
	return func(yield func(value) bool) {
		for v := next(); v != nil && yield(v); v = next() {
		}
	}
}

// reading defines a method that gives nil at the end of the input, a twin that raises there, and one that yields all.
func reading(t *table, lenient, strict, each string, most int, next func(c *call) value) {
	buffering := func(c *call) value {
		v := next(c)
		state[*stream](c).pending = true
		return v
	}
	t.Def(lenient, 0, most, buffering)
	t.Def(strict, 0, most, func(c *call) value { return orEOF(c, buffering(c)) })
	t.Def(each, 0, most, func(c *call) value { return yieldAll(c, untilNil(func() value { return buffering(c) })) })
}

func orEOF(c *call, v value) value {
	if v == nil {
		c.Raise(ruby.EOFError, "end of file reached")
	}
	return v
}

func defineLineReading(t *table) {
	gets := func(c *call) value {
		format := lineFormatOf(c)
		return readable(c).nextLine(c.Interp, format)
	}
	reading(t, "gets", "readline", "each each_line", 3, gets)
	t.Def("readlines", 0, 3, func(c *call) value { return list(slices.Collect(untilNil(func() value { return gets(c) }))...) })
	t.Def("lineno", 0, 0, func(c *call) value { return ruby.Int(opened(c).lines) })
	t.Def("lineno=", 1, 1, func(c *call) value {
		opened(c).lines = c.Int(0)
		return c.Args[0]
	})
}

// intoBuffer puts what was read in the call's second argument, if that is a String.
func intoBuffer(c *call, part *ruby.String) value {
	if c.Arg(1) != nil {
		buffer := c.ToStr(c.Args[1])
		c.Modify(buffer)
		buffer.Set(part.Text())
		return buffer
	}
	return part
}

func defineReading(t *table) {
	t.Def("read", 0, 2, func(c *call) value {
		if c.Arg(0) != nil && c.Int(0) < 0 {
			c.Raise(ruby.ArgumentError, "negative length %d given", c.Int(0))
		}
		s := readable(c)
		if c.Arg(0) == nil {
			return intoBuffer(c, encoded(s.consume(s.need(c.Interp, math.MaxInt)), s.encoding))
		}
		n := c.Int(0)
		part := Binary(s.consume(s.need(c.Interp, n)))
		if n > 0 && part.Text() == "" {
			intoBuffer(c, part)
			return nil
		}
		return intoBuffer(c, part)
	})
	t.Def("readpartial sysread", 0, 2, func(c *call) value {
		if c.Arg(0) == nil {
			c.Refuse("%s with no length", c.Name)
		}
		n := count(c, 0, "negative length given")
		s := readable(c)
		if c.Name == "sysread" && n > 0 && s.isBuffered() {
			c.Refuse("sysread after a buffered read")
		}
		if n > 0 && s.need(c.Interp, 1) == 0 {
			orEOF(c, nil)
		}
		return intoBuffer(c, Binary(s.consume(min(n, len(s.available())))))
	})
	reading(t, "getbyte", "readbyte", "each_byte", 0, func(c *call) value {
		if s := readable(c); s.need(c.Interp, 1) > 0 {
			return ruby.Int(s.consume(1)[0])
		}
		return nil
	})
	reading(t, "getc", "readchar", "each_char", 0, func(c *call) value {
		s := readable(c)
		if s.need(c.Interp, 1) == 0 {
			return nil
		}
		for s.encoding == "" && !utf8.FullRuneInString(s.available()) && s.fill(c.Interp) {
		}
		return encoded(s.consume(byteOffset(encoded(s.available(), s.encoding), 1)), s.encoding)
	})
	t.Def("eof? eof", 0, 0, func(c *call) value {
		atEnd := readable(c).need(c.Interp, 1) == 0
		readable(c).pending = true
		return ruby.Bool(atEnd)
	})
}

func defineWriting(t *table) {
	// The others go through write, so that an override of it sees all.
	send := func(c *call, text string) value {
		c.Send(c.Self, "write", str(text))
		return nil
	}
	t.Def("syswrite", 1, 1, func(c *call) value {
		writable(c)
		return c.Forward(c.Self, "write", 0)
	})
	t.Def("write", 0, many, func(c *call) value {
		if len(c.Args) == 1 {
			c.Args = []value{str(c.ToS(c.Args[0]))}
			if c.Text(0) == "" && !c.IsA(c.Self, stringIOClass) {
				return ruby.Int(0) // whatever the state of the stream
			}
		}
		s, written := writable(c), 0
		for _, arg := range c.Args {
			written += s.write(c.Interp, c.ToS(arg))
		}
		return ruby.Int(written)
	})
	t.Def("<<", 1, 1, func(c *call) value {
		send(c, c.ToS(c.Args[0]))
		return c.Self
	})
	t.Def("print", 0, many, func(c *call) value {
		for _, arg := range c.Args {
			send(c, c.ToS(arg))
		}
		return nil
	})
	t.Def("puts", 0, many, func(c *call) value {
		if lines := c.PutsText(c.Args); lines != "" {
			send(c, lines)
		}
		return nil
	})
	t.Def("printf", 1, many, func(c *call) value { return send(c, c.ToS(format(c.Interp, c.Text(0), c.Args[1:]))) })
	t.Def("putc", 1, 1, func(c *call) value {
		if s, ok := c.Args[0].(*ruby.String); ok {
			send(c, s.Text()[:byteOffset(s, 1)])
		} else {
			send(c, string([]byte{byte(c.ToInt32(c.Args[0]))}))
		}
		return c.Args[0]
	})
	t.Def("flush", 0, 0, itself)
	t.Def("fsync fdatasync", 0, 0, func(c *call) value {
		if f, ok := opened(c).w.(*os.File); ok {
			RaiseErrno(c.Interp, f.Sync(), "")
		}
		return ruby.Int(0)
	})
}

func definePosition(t *table) {
	t.Const("SEEK_SET", ruby.Int(io.SeekStart))
	t.Const("SEEK_CUR", ruby.Int(io.SeekCurrent))
	t.Const("SEEK_END", ruby.Int(io.SeekEnd))
	t.Def("pos tell", 0, 0, func(c *call) value { return ruby.Int(opened(c).seek(c.Interp, 0, io.SeekCurrent)) })
	t.Def("pos=", 1, 1, func(c *call) value {
		opened(c).seek(c.Interp, c.Int(0), io.SeekStart)
		return c.Args[0]
	})
	t.Def("seek", 1, 2, func(c *call) value {
		whence := slices.Index([]value{ruby.Symbol("SET"), ruby.Symbol("CUR"), ruby.Symbol("END")}, c.Arg(1))
		if whence < 0 {
			whence = intOr(c, 1, io.SeekStart)
		}
		opened(c).seek(c.Interp, c.Int(0), whence)
		return ruby.Int(0)
	})
	t.Def("rewind", 0, 0, func(c *call) value {
		opened(c).lines = 0
		return ruby.Int(opened(c).seek(c.Interp, 0, io.SeekStart))
	})
}

// ready reports whether a read would not block, after waiting for that up to limit.
func (s *stream) ready(in *interp, limit time.Duration) bool {
	if s.available() != "" {
		return true
	}
	room, n := make([]byte, readSize), 0
	// A deadline that has passed would fail even a read that could succeed.
	err := bounded(in, s.r, max(limit, 5*time.Millisecond), func() (err error) {
		n, err = s.r.Read(room)
		return err
	})
	s.ahead, s.pending = string(room[:n]), false
	return !errors.Is(err, os.ErrDeadlineExceeded) // the next read reports any other error again
}

// waitFor repeats a test, which should itself wait a little, until it passes or a timeout in seconds has gone by.
func waitFor(in *interp, timeout value, test func() bool) bool {
	limit := in.WaitLimit()
	if timeout != nil {
		limit = duration(in, timeout)
	}
	for end := time.Now().Add(limit); !test(); in.CheckStop() {
		if time.Now().Before(end) {
			continue
		}
		if timeout == nil {
			in.Exceed("a wait of more than %v", limit)
		}
		return false
	}
	return true
}

func selectStreams(c *call) value {
	// Writes here wait by themselves, so a stream always counts as ready for one.
	found, writers := list(), toArray(c.Interp, c.Arg(1))
	anyReady := func() bool {
		readers := toArray(c.Interp, c.Arg(0)).Items
		for _, object := range readers {
			if readable(&call{Interp: c.Interp, Self: c.Send(object, "to_io")}).ready(c.Interp, 0) {
				found.Items = append(found.Items, object)
			}
		}
		if len(readers)+len(writers.Items) == 0 {
			c.Send(ruby.Kernel, "sleep", ruby.Float(0.005))
		}
		return len(found.Items)+len(writers.Items) > 0
	}
	if !waitFor(c.Interp, c.Arg(3), anyReady) {
		return nil
	}
	return list(found, list(writers.Items...), list())
}

func setTimeout(c *call) value {
	state[*stream](c).timeout = duration(c.Interp, orElse(c.Args[0], ruby.Int(0)))
	return c.Self
}

func defineWaiting(t *table) {
	t.Nest(ioTimeout, waitReadable, waitWritable, wouldBlock)
	t.Static("select", 1, 4, selectStreams)
	t.Def("to_io", 0, 0, itself)
	t.Def("wait_readable", 0, 1, func(c *call) value {
		if readable(c).isBuffered() {
			return ruby.True
		}
		return ifChanged(c, waitFor(c.Interp, c.Arg(0), func() bool { return readable(c).ready(c.Interp, 0) }))
	})
	t.Def("timeout=", 1, 1, setTimeout)
	t.Def("read_nonblock", 1, 3, func(c *call) value {
		raises := c.Named(2, "exception").Option("exception") != ruby.False
		needArgs(c, 1, 2)
		count(c, 0, "negative length given")
		s := readable(c)
		switch ready := s.ready(c.Interp, 0); {
		case !ready && raises:
			c.Raise(wouldBlock, "Resource temporarily unavailable - read would block")
		case !ready:
			return ruby.Symbol("wait_readable")
		case !raises && s.available() == "":
			return nil
		}
		return c.Forward(c.Self, "readpartial", 0)
	})
	t.Def("pid", 0, 0, func(c *call) value {
		if p := opened(c).child; p != nil {
			return ruby.Int(p.pid)
		}
		return nil
	})
	t.Def("inspect", 0, 0, func(c *call) value {
		s := state[*stream](c)
		if s.device() == nil {
			return str("#<" + ruby.ClassOf(c.Self).Name + ":" + s.name + " (closed)>")
		}
		return str("#<" + ruby.ClassOf(c.Self).Name + ":" + s.name + ">")
	})
}

// A textBuffer is the state of a StringIO that its stream does not keep once it is closed.
const textBuffer = "buffer"

func defineStringIO(t *table) {
	attach := func(c *call, content *ruby.String, m openMode) value {
		s, buffer := &stream{encoding: content.Encoding}, &memory{content: content, appends: m.flags&os.O_APPEND != 0}
		if m.reads() {
			s.r = buffer
		}
		if m.writes() {
			s.w = buffer
		}
		c.SetIvar(c.Self, textBuffer, content)
		return setState(c, s)
	}
	t.Private("initialize", 0, 2, func(c *call) value {
		if len(c.Args) == 0 {
			c.Args = []value{str("")}
		}
		content, m := c.ToStr(c.Args[0]), parseMode(c.Interp, orElse(c.Arg(1), str("r+")), nil)
		if m.flags&os.O_TRUNC != 0 {
			c.Send(content, "clear")
		}
		return attach(c, content, m)
	})
	t.Static("open", 0, 2, func(c *call) value {
		object := withoutBlock(c, c.Self, "new")
		if c.Block != nil {
			defer c.SetIvar(object, textBuffer, nil)
		}
		return closing(c, object)
	})
	t.Around("read readpartial sysread", func(c *call, inner ruby.Native) value {
		result := inner(c)
		if part, ok := result.(*ruby.String); ok && c.Arg(0) != nil {
			part.Encoding = binary // that of a given buffer too
		}
		return result
	})
	t.Def("string", 0, 0, hidden(textBuffer))
	t.Def("string=", 1, 1, func(c *call) value {
		attach(c, c.ToStr(c.Args[0]), openMode{flags: os.O_RDWR})
		return hidden(textBuffer)(c)
	})
	t.Def("binmode", 0, 0, func(c *call) value { return c.Send(c.Self, "set_encoding", encodingName(binary)) })
	t.Def("set_encoding", 1, 2, func(c *call) value {
		s := state[*stream](c)
		s.encoding = encodingArg(c.Interp, orElse(c.Args[0], encodingName("")))
		if m, ok := s.w.(*memory); ok && !m.content.Frozen() {
			m.content.Encoding = s.encoding
		}
		return c.Self
	})
	t.Def("size length", 0, 0, func(c *call) value {
		if hidden(textBuffer)(c) == nil {
			c.Raise(ruby.IOError, "not opened")
		}
		return c.Send(hidden(textBuffer)(c), "bytesize")
	})
	t.Def("closed_read?", 0, 0, func(c *call) value { return ruby.Bool(state[*stream](c).r == nil) })
	t.Def("closed_write?", 0, 0, func(c *call) value { return ruby.Bool(state[*stream](c).w == nil) })
	t.Def("truncate", 1, 1, func(c *call) value {
		content, n := writable(c).w.(*memory).content, c.Int(0)
		if n < 0 {
			RaiseErrno(c.Interp, syscall.EINVAL, " - negative length")
		}
		c.Grow(n)
		content.Set((content.Text() + strings.Repeat("\x00", max(n-len(content.Text()), 0)))[:n])
		return ruby.Int(0)
	})
}
