package lib

import (
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
)

var (
	stringIOClass = class("StringIO", ruby.ObjectClass, ruby.Enumerable)
)

func init() {
	ruby.IOClass.Define(defineIOClass)
	fileClass.Define(defineReading)
	stringIOClass.Define(defineReading, defineStringIO)
	ruby.Kernel.Define(func(t *table) {
		t.Function("open", 1, 4, func(c *call) value {
			if name := pathArg(c, 0); strings.HasPrefix(name, "|") || strings.Contains(name, "://") {
				c.Refuse("open on a command or a URL")
			}
			return c.Forward(fileClass, "open", 0)
		})
	})
	ruby.Export(stringIOClass)
	ruby.Provide("stringio")
}

// A reader is a StringIO or an open File, which is read whole when it is opened and so holds no descriptor.
type reader struct {
	name    string
	content *ruby.String
	offset  int
	lines   int
	closed  bool
}

func (r *reader) rest() string { return r.content.Text()[min(r.offset, len(r.content.Text())):] }

func opened(c *call) *reader {
	r := state[*reader](c)
	if r.closed {
		c.Raise(ruby.IOError, "closed stream")
	}
	return r
}

func defineIOClass(t *table) {
	t.Static("read binread", 1, 4, func(c *call) value {
		named := options(c, "mode encoding external_encoding")
		content := str(readFile(c.Interp, pathArg(c, 0)))
		choice := c.ToS(named.Option("mode")) + ":" + c.ToS(orElse(named.Option("encoding"), named.Option("external_encoding")))
		switch access, encoding, _ := strings.Cut(strings.TrimSuffix(choice, ":"), ":"); {
		case strings.Contains(strings.ToLower(encoding), "bom|"):
			content.Set(strings.TrimPrefix(content.Text(), "\uFEFF"))
		case encoding != "":
			content.Encoding = encodingArg(c.Interp, str(encoding))
		case c.Name == "binread" || access == "rb":
			content.Encoding = binary
		}
		if len(c.Args) == 1 {
			return content
		}
		return c.Send(ruby.NewObject(fileClass, &reader{content: content, offset: max(intOr(c, 2, 0), 0)}), "read", c.Args[1])
	})
	t.Static("readlines foreach", 1, 3, func(c *call) value {
		content := str(readFile(c.Interp, pathArg(c, 0)))
		if c.Name == "readlines" {
			return c.Forward(content, "lines", 1)
		}
		return c.Forward(content, "each_line", 1)
	})
}

// nextLine is gets.
func nextLine(c *call) value {
	r, separator := opened(c), "\n"
	line := r.rest()
	if line == "" {
		return nil
	}
	if s, ok := c.Arg(0).(*ruby.String); ok {
		if separator = s.Text(); separator == "" {
			c.Refuse("reading a stream by paragraphs")
		}
	}
	if i := strings.Index(line, separator); i >= 0 && (len(c.Args) == 0 || c.Args[0] != nil) {
		line = line[:i+len(separator)]
	}
	r.offset += len(line)
	r.lines++
	return encoded(splitLines(c, line)[0], r.content.Encoding)
}

func defineReading(t *table) {
	lines := func(c *call) func(func(value) bool) {
		return func(yield func(value) bool) {
			for line := nextLine(c); line != nil && yield(line); line = nextLine(c) {
			}
		}
	}
	t.Def("gets readline", 0, 2, func(c *call) value {
		line := nextLine(c)
		if line == nil && c.Name == "readline" {
			c.Raise(ruby.EOFError, "end of file reached")
		}
		return line
	})
	t.Def("each each_line", 0, 2, func(c *call) value { return yieldAll(c, lines(c)) })
	t.Def("readlines", 0, 2, func(c *call) value { return list(slices.Collect(lines(c))...) })
	t.Def("read", 0, 1, func(c *call) value {
		r := opened(c)
		part := encoded(r.rest(), r.content.Encoding)
		if c.Arg(0) != nil {
			n := count(c, 0, "negative length given")
			if part = Binary(r.rest()[:min(n, len(r.rest()))]); n > 0 && part.Text() == "" {
				return nil
			}
		}
		r.offset += len(part.Text())
		return part
	})
	t.Def("eof? eof", 0, 0, func(c *call) value { return ruby.Bool(opened(c).rest() == "") })
	t.Def("pos tell", 0, 0, func(c *call) value { return ruby.Int(opened(c).offset) })
	t.Def("lineno", 0, 0, func(c *call) value { return ruby.Int(opened(c).lines) })
	t.Def("pos= seek", 1, 1, func(c *call) value {
		opened(c).offset = count(c, 0, "negative position")
		return ruby.Int(0)
	})
	t.Def("rewind", 0, 0, func(c *call) value {
		opened(c).offset, opened(c).lines = 0, 0
		return ruby.Int(0)
	})
	t.Def("closed?", 0, 0, func(c *call) value { return ruby.Bool(state[*reader](c).closed) })
	t.Def("close", 0, 0, func(c *call) value {
		state[*reader](c).closed = true
		return nil
	})
}

// write overwrites a StringIO from its position.
func write(c *call, s string) int {
	r := opened(c)
	if r.content.Frozen() {
		c.Raise(ruby.IOError, "not opened for writing")
	}
	old := r.content.Text()
	extend(c.Interp, r.offset, len(s))
	if r.offset >= len(old) {
		r.content.Append(strings.Repeat("\x00", r.offset-len(old)) + s)
	} else {
		r.content.Set(old[:r.offset] + s + old[min(r.offset+len(s), len(old)):])
	}
	r.offset += len(s)
	return len(s)
}

func defineStringIO(t *table) {
	t.Private("initialize", 0, 1, func(c *call) value { return setState(c, &reader{content: c.ToStr(orElse(c.Arg(0), str("")))}) })
	t.Static("open", 0, 1, func(c *call) value { return keyOf(c, c.Send(c.Self, "new", c.Args...)) })
	t.Def("string", 0, 0, func(c *call) value { return state[*reader](c).content })
	t.Def("size length", 0, 0, func(c *call) value { return ruby.Int(len(state[*reader](c).content.Text())) })
	t.Def("flush", 0, 0, itself)
	t.Def("write print <<", 0, many, func(c *call) value {
		written := 0
		for _, arg := range c.Args {
			written += write(c, c.ToS(arg))
		}
		if c.Name == "write" {
			return ruby.Int(written)
		}
		return ifChanged(c, c.Name == "<<")
	})
	t.Def("printf", 1, many, func(c *call) value { return c.Send(c.Self, "print", format(c.Interp, c.Text(0), c.Args[1:])) })
	t.Def("puts", 0, many, func(c *call) value {
		lines := list()
		if flatten(c.Interp, lines, c.Args, -1); len(c.Args) == 0 {
			write(c, "\n")
		}
		for _, line := range lines.Items {
			write(c, strings.TrimSuffix(c.ToS(line), "\n")+"\n")
		}
		return nil
	})
}
