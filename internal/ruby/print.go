package ruby

import "strings"

// write sends text to $stdout or $stderr, which the code may have replaced.
func (in *Interp) write(stream, text string) {
	if to, replaced := in.globals[stream]; replaced {
		in.Send(to, "write", Str(text))
	} else if in.Print != nil {
		in.Print(text)
	}
}

// PutsText gives what puts writes for its arguments.
func (in *Interp) PutsText(args []Value) string {
	if len(args) == 0 {
		return "\n"
	}
	text := &String{}
	for _, v := range args {
		list, ok := TryConvert[*Array](in, v, "to_ary")
		if !ok {
			in.appendText(text, strings.TrimSuffix(in.ToS(v), "\n")+"\n")
			continue
		}
		if len(list.Items) == 0 {
			continue
		}
		in.Enter()
		if !in.Visit("puts", list, func() { in.appendText(text, in.PutsText(list.Items)) }) {
			text.Append("[...]\n")
		}
		in.Leave()
	}
	return text.Text()
}

func definePrinting(t *Table) {
	t.Function("puts", 0, Many, func(c *Call) Value {
		c.write("$stdout", c.PutsText(c.Args))
		return nil
	})
	t.Function("print", 0, Many, func(c *Call) Value {
		for _, v := range c.Args {
			c.write("$stdout", c.ToS(v))
		}
		return nil
	})
	t.Function("printf", 0, Many, func(c *Call) Value {
		if _, isFormat := c.Arg(0).(*String); isFormat {
			c.write("$stdout", c.ToS(c.Forward(Kernel, "format", 0)))
		} else if len(c.Args) > 0 {
			c.Send(c.Args[0], "write", c.Forward(Kernel, "format", 1))
		}
		return nil
	})
	t.Function("warn", 0, Many, func(c *Call) Value {
		c.Named(Many, "uplevel category")
		if len(c.Args) > 0 && c.Global("$VERBOSE") != nil {
			c.write("$stderr", c.PutsText(c.Args))
		}
		return nil
	})
	t.Function("p pp", 0, Many, func(c *Call) Value {
		for _, v := range c.Args {
			c.write("$stdout", c.Inspect(v)+"\n")
		}
		if len(c.Args) > 1 {
			return NewArray(c.Args...)
		}
		return c.Arg(0)
	})
}
