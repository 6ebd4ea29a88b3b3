package rubyaugeas

import (
	"errors"
	"strings"

	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/augeas/paths"
	"example.com/pullet/internal/ruby"
)

const failed = ruby.Int(-1)

func defineQueries(t *ruby.Table) {
	method(t, "get", 1, 1, nil, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		value, err := s.Get(text(c, 0))
		return optionalString(value), err
	})
	method(t, "context", 0, 0, nil, func(_ *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		value, err := s.Get("/augeas/context")
		return optionalString(value), err
	})
	method(t, "exists", 1, 1, ruby.False, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		_, err := s.Paths().One(text(c, 0))
		if errors.Is(err, paths.ErrNoMatch) {
			return ruby.False, nil
		}
		return ruby.True, err
	})
	method(t, "label", 1, 1, nil, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		node, err := s.Paths().One(text(c, 0))
		switch {
		case errors.Is(err, paths.ErrNoMatch):
			return nil, nil
		case err != nil:
			return nil, err
		}
		return ruby.Str(node.Label), nil
	})
	t.Def("match", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.Strs(match(c)) })
}

func match(c *ruby.Call) []string {
	h, path := handleOf(c), text(c, 0)
	var found []string
	found, h.lastError = h.Match(path)
	if h.lastError != nil {
		c.Raise(ruby.SystemCallError, "Matching path expression '%s' failed: %v", path, h.lastError)
	}
	return found
}

func defineEdits(t *ruby.Table) {
	// The gem builds these on set_internal, which providers also call and replace.
	setEach := func(c *ruby.Call, mustSucceed bool) ruby.Value {
		values := c.Send(ruby.NewArray(c.Args[1:]...), "flatten").(*ruby.Array)
		for _, value := range values.Items {
			done := c.Send(c.Self, "set_internal", c.Arg(0), value)
			if mustSucceed && !ruby.Truthy(done) {
				raiseLastError(c)
			}
		}
		return values
	}
	t.Def("set", 1, ruby.Many, func(c *ruby.Call) ruby.Value { return setEach(c, false) })
	t.Def("set!", 1, ruby.Many, func(c *ruby.Call) ruby.Value { return setEach(c, true) })
	t.Def("clear", 1, 1, func(c *ruby.Call) ruby.Value { return c.Send(c.Self, "set_internal", c.Arg(0), nil) })
	t.Def("clearm", 2, 2, func(c *ruby.Call) ruby.Value { return c.Send(c.Self, "setm", c.Arg(0), c.Arg(1), nil) })
	t.Def("context=", 1, 1, func(c *ruby.Call) ruby.Value {
		return c.Send(c.Self, "set_internal", ruby.Str("/augeas/context"), c.Arg(0))
	})
	t.Def("touch", 1, 1, func(c *ruby.Call) ruby.Value {
		if len(match(c)) > 0 {
			return nil
		}
		return c.Send(c.Self, "clear", c.Arg(0))
	})
	method(t, "set_internal", 2, 2, ruby.False, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		return ruby.True, s.Paths().Set(text(c, 0), optionalText(c, 1))
	})
	method(t, "setm", 3, 3, failed, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		sub := "."
		if c.Arg(1) != nil {
			sub = text(c, 1)
		}
		count, err := s.Paths().SetEach(text(c, 0), sub, optionalText(c, 2))
		return ruby.Int(count), err
	})
	method(t, "insert", 3, 3, failed, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		return ruby.Int(0), s.Paths().Insert(text(c, 0), text(c, 1), ruby.Truthy(c.Arg(2)))
	})
	method(t, "mv", 2, 2, failed, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		return ruby.Int(0), s.Paths().Move(text(c, 0), text(c, 1))
	})
	method(t, "rm", 1, 1, failed, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		count, err := s.Paths().Remove(text(c, 0))
		return ruby.Int(count), err
	})
	method(t, "rename", 2, 2, ruby.False, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		count, err := s.Paths().Rename(text(c, 0), text(c, 1))
		return ruby.Int(count), err
	})
	method(t, "defvar", 2, 2, ruby.False, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		if c.Arg(1) == nil {
			s.ForgetVariable(text(c, 0))
			return ruby.True, nil
		}
		return ruby.True, s.DefineVariable(text(c, 0), text(c, 1))
	})
	method(t, "defnode", 3, 3, ruby.False, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		count, err := s.DefineNode(text(c, 0), text(c, 1), optionalText(c, 2))
		return ruby.Int(count), err
	})
}

func defineFiles(t *ruby.Table) {
	t.Def("transform", 1, 1, transform)
	t.Def("clear_transforms", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(c.Self, "rm", ruby.Str("/augeas/load/*")) })
	method(t, "load", 0, 0, nil, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		needLenses(c, s.Load()) // any other trouble is for the provider to find under /augeas
		return ruby.True, nil
	})
	method(t, "save", 0, 0, ruby.False, func(_ *ruby.Call, s *augeas.Session) (ruby.Value, error) { return ruby.True, s.Save() })
	t.Def("load! save!", 0, 0, func(c *ruby.Call) ruby.Value {
		if !ruby.Truthy(c.Send(c.Self, strings.TrimSuffix(c.Name, "!"))) {
			raiseLastError(c)
		}
		return nil
	})
	method(t, "text_store", 3, 3, ruby.False, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		return ruby.True, s.ParseText(text(c, 0), text(c, 1), text(c, 2))
	})
	method(t, "text_retrieve", 4, 4, ruby.False, func(c *ruby.Call, s *augeas.Session) (ruby.Value, error) {
		return ruby.True, s.RenderText(text(c, 0), text(c, 1), text(c, 2), text(c, 3))
	})
}

// transform is transform(lens:, incl:, excl: nil, name: nil).
func transform(c *ruby.Call) ruby.Value {
	options := c.Options()
	if options.Option("lens") == nil {
		c.Raise(ruby.ArgumentError, "No lens specified")
	}
	if options.Option("incl") == nil {
		c.Raise(ruby.ArgumentError, "No files to include")
	}
	lens := c.ToS(options.Option("lens"))
	if !strings.Contains(lens, ".") {
		lens += ".lns"
	}
	name, _, _ := strings.Cut(strings.Replace(lens, "@", "", 1), ".")
	if given := options.Option("name"); given != nil {
		name = c.ToS(given)
	}
	set := func(step string, value ruby.Value) ruby.Value {
		return c.Send(c.Self, "set", ruby.Str("/augeas/load/"+name+"/"+step), value)
	}
	set("lens", ruby.Str(lens))
	set("incl[last()+1]", options.Option("incl"))
	if exclude := options.Option("excl"); exclude != nil {
		return set("excl[last()+1]", exclude)
	}
	return nil
}
