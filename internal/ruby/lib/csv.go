package lib

import (
	"math"
	"strings"
	"unicode/utf8"

	"example.com/pullet/internal/ruby"
)

var (
	csvClass      = class("CSV", ruby.ObjectClass)
	csvRowClass   = class("CSV::Row", ruby.ObjectClass, ruby.Enumerable)
	csvTableClass = class("CSV::Table", ruby.ObjectClass, ruby.Enumerable)
	malformedCSV  = class("CSV::MalformedCSVError", ruby.RuntimeError)
)

func init() {
	csvClass.Define(defineCSVReading, defineCSVWriting)
	csvRowClass.Define(defineCSVRow)
	csvTableClass.Define(defineCSVTable)
	ruby.ArrayClass.Define(func(t *table) {
		t.Def("to_csv", 0, 1, func(c *call) value {
			d := writingDialect(c)
			needArgs(c, 0, 0)
			return str(d.line(c.Interp, c.Self))
		})
	})
	ruby.StringClass.Define(func(t *table) {
		t.Def("parse_csv", 0, 1, func(c *call) value { return firstRow(c, c.Named(0, readingNames), text(c)) })
	})
	ruby.Export(csvClass)
	ruby.Provide("csv")
}

// A dialect says how rows are written. As the state of a CSV, it also holds what has been.
type dialect struct {
	column, row string
	quoteAll    bool
	written     *ruby.String
}

func separator(c *call, named *ruby.Hash, name, fallback string) string {
	s := c.ToS(orElse(named.Option(name), str(fallback)))
	if s == "" {
		c.Raise(ruby.ArgumentError, ":%s must be 1 or more characters: \"\"", name)
	}
	return s
}

func writingDialect(c *call) dialect {
	named := c.Named(1, "col_sep row_sep force_quotes")
	return dialect{separator(c, named, "col_sep", ","), c.ToS(orElse(named.Option("row_sep"), str("\n"))), flag(named, "force_quotes"), nil}
}

func (d dialect) line(in *interp, row value) string {
	b := &buffer{in: in}
	for i, field := range in.ToAry(row).Items {
		if i > 0 {
			b.add(d.column)
		}
		s := in.ToS(field)
		if d.quoteAll || field != nil && (s == "" || strings.ContainsAny(s, "\"\r\n"+d.column)) {
			s = `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
		}
		b.add(s)
	}
	return b.String() + d.row
}

func defineCSVWriting(t *table) {
	t.Static("generate_line", 1, 2, func(c *call) value { return str(writingDialect(c).line(c.Interp, c.Arg(0))) })
	t.Static("generate", 0, 2, func(c *call) value {
		d := writingDialect(c)
		d.written = c.ToStr(orElse(c.Arg(0), str("")))
		if d.written.Frozen() {
			c.Refuse("writing CSV to a frozen String")
		}
		c.Yield(instance(c, d))
		return d.written
	})
	t.Static("new", 0, many, func(c *call) value { return c.Refuse("the method CSV.new") })
	t.Def("<< add_row puts", 1, 1, func(c *call) value {
		d := state[dialect](c)
		c.Send(d.written, "<<", str(d.line(c.Interp, c.Args[0])))
		return c.Self
	})
}

const readingNames = "col_sep skip_blanks headers"

func readingOptions(c *call) *ruby.Hash { return c.Named(1, readingNames) }

// cutField takes a field off the front of s. An empty one without quotes is nil.
func cutField(s, column, row string) (field value, rest, problem string) {
	ends := func(s string) bool { return s == "" || strings.HasPrefix(s, column) || strings.HasPrefix(s, row) }
	if !strings.HasPrefix(s, `"`) {
		i := 0
		for ; !ends(s[i:]); i++ {
			switch s[i] {
			case '"':
				return nil, "", "Illegal quoting"
			case '\r', '\n':
				return nil, "", "Unquoted fields do not allow new line"
			}
		}
		return optional(s[:i], i > 0), s[i:], ""
	}
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] != '"':
		case strings.HasPrefix(s[i:], `""`):
			i++
		case ends(s[i+1:]):
			return str(strings.ReplaceAll(s[1:i], `""`, `"`)), s[i+1:], ""
		default:
			return nil, "", "Any value after quoted field isn't allowed"
		}
	}
	return nil, "", "Unclosed quoted field"
}

// firstRow reads no further than it must, so a fault in a later line goes unnoticed.
func firstRow(c *call, named *ruby.Hash, s string) value {
	if flag(named, "headers") {
		return at(readCSV(c, named, s, 2), 0)
	}
	return at(readCSV(c, named, s, 1), 0)
}

// readCSV gives Arrays, or with headers a CSV::Row for each line but the first. The first line's ending is that of all.
func readCSV(c *call, named *ruby.Hash, s string, mostLines int) []value {
	column, ending, rows := separator(c, named, "col_sep", ","), "\n", list()
	if !utf8.ValidString(s) {
		c.Refuse("CSV that is not in UTF-8")
	}
	if i := strings.IndexAny(s, "\r\n"); i >= 0 && strings.HasPrefix(s[i:], "\r\n") {
		ending = "\r\n"
	} else if i >= 0 {
		ending = s[i : i+1]
	}
	for line := 1; s != "" && len(rows.Items) < mostLines; line++ {
		row := list()
		for more := !strings.HasPrefix(s, ending); more; {
			field, rest, problem := cutField(s, column, ending)
			if problem != "" {
				c.Raise(malformedCSV, "%s in line %d.", problem, line)
			}
			push(c.Interp, row, field)
			s, more = strings.CutPrefix(rest, column)
		}
		s = strings.TrimPrefix(s, ending)
		if len(row.Items) > 0 || !flag(named, "skip_blanks") {
			push(c.Interp, rows, row)
		}
	}
	if !flag(named, "headers") || len(rows.Items) == 0 {
		return rows.Items
	} else if named.Option("headers") != ruby.True {
		c.Refuse("naming the headers of a CSV")
	}
	headers := c.ToAry(rows.Items[0]).Items
	for n, row := range rows.Items[1:] {
		fields, pairs := c.ToAry(row).Items, list()
		for i := range max(len(headers), len(fields)) {
			push(c.Interp, pairs, list(at(headers, i), at(fields, i)))
		}
		rows.Items[n+1] = ruby.NewObject(csvRowClass, pairs)
	}
	return rows.Items[1:]
}

func defineCSVReading(t *table) {
	t.Nest(malformedCSV, csvRowClass, csvTableClass)
	t.Static("parse_line", 1, 2, func(c *call) value { return firstRow(c, readingOptions(c), c.Text(0)) })
	t.Static("parse read foreach", 1, 3, func(c *call) value {
		named := readingOptions(c)
		var content string
		if c.Name == "parse" {
			content = c.Text(0)
		} else {
			content = readFile(c.Interp, pathArg(c, 0))
		}
		rows := list(readCSV(c, named, content, math.MaxInt)...)
		switch {
		case c.Block != nil && c.Name != "read":
			c.SendBlock(rows, "each", c.Block)
			return nil
		case c.Name == "foreach":
			return c.Send(rows, "each")
		case flag(named, "headers"):
			return ruby.NewObject(csvTableClass, rows)
		}
		return rows
	})
}

func defineCSVTable(t *table) {
	t.Def("size length empty?", 0, 0, func(c *call) value { return c.Forward(state[*ruby.Array](c), c.Name, 0) })
	t.Def("each", 0, 0, func(c *call) value { return yieldAll(c, elements(c.Interp, state[*ruby.Array](c))) })
	t.Def("to_a to_s inspect ==", 0, 1, func(c *call) value { return c.Refuse("the method CSV::Table#%s", c.Name) })
}

func defineCSVRow(t *table) {
	pairs := state[*ruby.Array]
	side := func(c *call, i int) *ruby.Array {
		items := list()
		for _, pair := range pairs(c).Items {
			push(c.Interp, items, at(c.ToAry(pair).Items, i))
		}
		return items
	}
	t.Def("size length", 0, 0, func(c *call) value { return ruby.Int(len(pairs(c).Items)) })
	t.Def("each", 0, 0, func(c *call) value { return yieldAll(c, elements(c.Interp, pairs(c))) })
	t.Def("headers", 0, 0, func(c *call) value { return side(c, 0) })
	t.Def("fields", 0, 0, func(c *call) value { return side(c, 1) })
	t.Def("to_s to_csv", 0, 1, func(c *call) value { return c.Forward(side(c, 1), "to_csv", 0) })
	t.Def("inspect ==", 0, 1, func(c *call) value { return c.Refuse("the method CSV::Row#%s", c.Name) })
	t.Def("[] field", 1, 1, func(c *call) value {
		if isInteger(c.Args[0]) {
			return c.Forward(side(c, 1), "[]", 0)
		}
		return at(toArray(c.Interp, c.Forward(pairs(c), "assoc", 0)).Items, 1)
	})
	t.Def("to_h to_hash", 0, 0, func(c *call) value {
		h := ruby.NewHash(0)
		for _, pair := range pairs(c).Items {
			if items := c.ToAry(pair).Items; !hasKey(h, at(items, 0)) {
				h.Set(at(items, 0), at(items, 1))
			}
		}
		return h
	})
}
