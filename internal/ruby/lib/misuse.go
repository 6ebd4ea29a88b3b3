package lib

import (
	"slices"

	"example.com/pullet/internal/ruby"
)

// What methods do with arguments that they cannot use. Code rescues by class, so the class must be Ruby's,
// and that depends on how Ruby's own method is written. Where that is beyond telling, the call is refused.

func init() {
	adjustCore()
	adjustFormats()
	adjustCryptography()
	adjustMachine()
}

// sendsTo is the check of a method that Ruby writes in Ruby: it takes its text for granted, and calls a method of it.
func sendsTo(method string) func(*call) {
	return func(c *call) {
		if len(c.Args) == 0 || c.IsA(c.Args[0], ruby.StringClass) {
			return
		}
		if c.RespondTo(c.Args[0], method) || c.HasMethod(c.Args[0], "method_missing") {
			refuseArgument(c, c.Args[0])
		}
		c.NoMethod(c.Args[0], method)
	}
}

func refuseArgument(c *call, v value) {
	c.Refuse("%s as an argument of %s", ruby.Describe(v), c.Name)
}

// takes refuses any argument, from the one at first on, that is of none of the classes.
func takes(first int, classes ...*ruby.Class) func(*call) {
	return func(c *call) {
		for _, arg := range c.Args[min(first, len(c.Args)):] {
			if !slices.ContainsFunc(classes, func(class *ruby.Class) bool { return c.IsA(arg, class) }) {
				refuseArgument(c, arg)
			}
		}
	}
}

// takesFirst is takes for the first argument alone.
func takesFirst(classes ...*ruby.Class) func(*call) {
	return func(c *call) {
		first := *c
		first.Args = c.Args[:min(1, len(c.Args))]
		takes(0, classes...)(&first)
	}
}

// positional checks the number of arguments that are not keywords.
func positional(least, most int) func(*call) {
	return func(c *call) {
		plain := *c
		if c.Keywords {
			plain.Options()
		}
		needArgs(&plain, least, most)
	}
}

func blockOrArgumentError(c *call) {
	if c.Block == nil {
		c.Raise(ruby.ArgumentError, "tried to call %s without a block", c.Name)
	}
}

func refuseBlock(c *call) {
	if c.Block != nil {
		c.Refuse("%s with a block", c.Name)
	}
}

func adjustCore() {
	ruby.StringClass.Adjust(func(t *table) {
		t.Before("ljust rjust center", func(c *call) {
			if len(c.Args) == 2 {
				c.Int(0)
				c.Text(1)
			}
		})
		t.Before("insert", func(c *call) { c.Int(0); c.Text(1) })
		t.Before("upcase! downcase! capitalize! swapcase! upcase downcase capitalize swapcase", func(c *call) {
			folds := c.Name == "downcase" || c.Name == "downcase!"
			if len(c.Args) > 0 && c.Args[0] != ruby.Symbol("ascii") && (!folds || c.Args[0] != ruby.Symbol("fold")) {
				c.Refuse("the option %s of String#%s", c.Inspect(c.Args[0]), c.Name)
			}
		})
	})
	ruby.IntegerClass.Adjust(func(t *table) { t.Partial("digits") })
	matchDataClass.Adjust(func(t *table) {
		t.Before("[]", takes(0, ruby.NumericClass, ruby.StringClass, ruby.SymbolClass, ruby.RangeClass, ruby.NilClass))
	})
	ruby.Kernel.Adjust(func(t *table) {
		t.Before("srand", takes(0, ruby.NumericClass))
		t.Before("Integer", takes(1, ruby.IntegerClass, ruby.HashClass, ruby.NilClass))
	})
	ruby.Enumerable.Adjust(func(t *table) {
		t.Before("slice_when chunk_while", blockOrArgumentError)
		t.Partial("to_set to_a entries each_entry each_with_index to_h")
	})
	ruby.RangeClass.Adjust(func(t *table) {
		t.Before("step %", func(c *call) {
			takes(0, ruby.NumericClass, ruby.NilClass)(c)
			if bounds(c).Begin == nil {
				c.Refuse("stepping through a range with no beginning")
			}
		})
		t.Def("reverse_each", 0, 0, func(c *call) value {
			if bounds(c).Begin == nil || bounds(c).End == nil {
				c.Refuse("reverse_each on a range that is open")
			}
			return yieldAll(c, func(yield func(value) bool) {
				for _, item := range slices.Backward(collect(c.Interp, c.Self)) {
					yield(item)
				}
			})
		})
	})
	EnumeratorClass.Adjust(func(t *table) {
		t.Before("initialize produce", blockOrArgumentError)
		t.Before("initialize", takes(0, ruby.NumericClass, ruby.NilClass, ruby.ProcClass))
	})
	forwardableModule.Adjust(func(t *table) {
		t.Before("delegate instance_delegate", func(c *call) {
			takes(0, ruby.HashClass)(c)
			for methods, accessor := range c.ToHash(c.Args[0]).All() {
				checkDelegation(c, accessor, toArray(c.Interp, methods).Items)
			}
		})
		t.Before("def_delegator def_instance_delegator def_delegators def_instance_delegators", func(c *call) {
			checkDelegation(c, c.Args[0], c.Args[1:])
		})
	})
	timeoutModule.Adjust(func(t *table) { t.Before("timeout", takesFirst(ruby.NumericClass, ruby.NilClass)) })
	lazyClass.Adjust(func(t *table) {
		t.Before("map collect select filter find_all reject filter_map flat_map collect_concat take_while", blockOrArgumentError)
		t.Before("take drop", func(c *call) { count(c, 0, "attempt to "+c.Name+" negative size") })
		t.Partial("force")
	})
	ruby.RegexpClass.Adjust(func(t *table) {
		t.Before("new compile", func(c *call) {
			if !c.IsA(c.Args[0], ruby.RegexpClass) {
				regexpFlags(c)
			}
		})
	})
	randomClass.Adjust(func(t *table) {
		t.Before("rand random_number", checkLimit)
		t.Before("initialize srand", takes(0, ruby.NumericClass))
	})
	secureRandom.Adjust(func(t *table) {
		t.Before("rand random_number", checkLimit)
		t.Before("random_bytes hex base64 urlsafe_base64 alphanumeric", takesFirst(ruby.IntegerClass, ruby.NilClass))
		t.Before("bytes", func(c *call) { needArgs(c, 1, 1); c.Int(0) })
	})
	setClass.Adjust(func(t *table) {
		t.Before("merge", func(c *call) {
			if c.Keywords {
				c.Raise(ruby.ArgumentError, "no keywords accepted")
			}
		})
	})
	openStructClass.Adjust(func(t *table) {
		t.Before("[] []= delete_field", sendsToUnless(ruby.SymbolClass, "to_sym"))
		t.Before("initialize", takes(0, ruby.HashClass, ruby.NilClass, structClass, openStructClass))
	})
}

// checkDelegation lets through the names that make valid code, into which Ruby pastes them.
func checkDelegation(c *call, accessor value, methods []value) {
	for i, v := range append([]value{accessor}, methods...) {
		if !c.IsA(v, ruby.SymbolClass) && !c.IsA(v, ruby.StringClass) {
			refuseArgument(c, v)
		}
		if name := c.ToName(v); !isBareSymbol(name) || i == 0 && isOperator(name) || i > 0 && name[0] == '@' {
			c.Refuse("delegating by the name %s", name)
		}
	}
}

// checkLimit lets through the limits of a random number that all of Ruby's generators treat alike.
func checkLimit(c *call) {
	r, isRange := c.Arg(0).(*ruby.Range)
	limit, isLimit := floatOf(c.Arg(0))
	switch {
	case len(c.Args) == 0, isRange && isNumber(r.Begin) && isNumber(r.End) && !isEmptyRange(c.Interp, r):
	case c.Args[0] == ruby.Float(0):
		refuseArgument(c, c.Args[0])
	case isLimit && finite(limit) && (limit > 0 || c.Self != secureRandom || c.Name == "random_number"):
	default:
		refuseArgument(c, c.Args[0])
	}
}

// sendsToUnless is sendsTo for a method that takes one more class than String.
func sendsToUnless(class *ruby.Class, method string) func(*call) {
	return func(c *call) {
		if !c.IsA(c.Arg(0), class) {
			sendsTo(method)(c)
		}
	}
}

func adjustFormats() {
	TimeClass.Adjust(func(t *table) {
		t.Before("now", positional(0, 0))
		t.Before("parse strptime", refuseBlock)
		t.Before("new utc gm local mktime", takes(0, ruby.NumericClass, ruby.StringClass, ruby.NilClass, ruby.HashClass))
		t.Before("to_datetime", needNanoseconds)
		t.Partial("parse strptime")
	})
	dateClass.Adjust(func(t *table) {
		t.Before("next_year prev_year next_month prev_month next_day prev_day + - << >>", func(c *call) {
			if _, isLarge := c.Arg(0).(*ruby.BigInt); isLarge {
				c.Refuse("a date so far away")
			}
		})
		t.Before("next_year prev_year next_month prev_month", takes(0, ruby.NumericClass))
		t.Before("upto", takes(0, dateClass, ruby.NilClass))
		t.Partial("today valid_date? valid_civil?")
	})
	dateTimeClass.Adjust(func(t *table) { t.Partial("now iso8601 xmlschema rfc3339") })
	ipAddrClass.Adjust(func(t *table) {
		t.Before("<< >>", takes(0, ruby.NumericClass))
		t.Before("mask mask!", takes(0, ruby.IntegerClass, ruby.StringClass))
		t.Before("ntop new_ntoh", takes(0, ruby.StringClass))
		t.Before("initialize", takes(1, ruby.IntegerClass))
	})
	scannerClass.Adjust(func(t *table) {
		t.Partial("initialize")
		t.Before("values_at []", takes(0, ruby.NumericClass, ruby.StringClass, ruby.SymbolClass))
	})
	base64Module.Adjust(func(t *table) {
		t.Before("decode64 strict_decode64", sendsTo("unpack1"))
		t.Before("urlsafe_decode64", sendsTo("end_with?"))
	})
	cgiClass.Adjust(func(t *table) {
		t.Partial("unescape unescapeURIComponent unescape_uri_component")
		t.Before("parse", sendsTo("split"))
	})
	shellwords.Adjust(func(t *table) { t.Before("shellsplit shellwords split", sendsTo("scan")) })
	ruby.ERBClass.Adjust(func(t *table) {
		t.Before("initialize filename=", takesFirst(ruby.StringClass))
		t.Before("result_with_hash", takes(0, ruby.HashClass))
	})
	zlibModule.Adjust(func(t *table) { t.Partial("adler32") })
	marshalModule.Adjust(func(t *table) { t.Partial("dump load restore") })
	jsonModule.Adjust(func(t *table) {
		t.Before("parse parse! load_file []", takes(1, ruby.HashClass, ruby.NilClass))
		t.Before("load", func(c *call) {
			if !c.RespondTo(c.Args[0], "read") {
				takesFirst(ruby.StringClass, ruby.NilClass)(c)
			}
		})
	})
	psychModule.Adjust(func(t *table) {
		t.Before("unsafe_load unsafe_load_file", func(c *call) {
			if named := *c; c.Keywords {
				named.Named(1, "filename fallback symbolize_names freeze")
			}
		})
	})
	csvClass.Adjust(func(t *table) {
		t.Before("parse parse_line", func(c *call) { positional(1, 1)(c); takesFirst(ruby.StringClass)(c) })
		t.Before("read foreach", takesFirst(ruby.StringClass, pathnameClass))
		t.Before("read foreach", takes(1, ruby.HashClass))
		t.Before("generate_line << add_row puts", takesFirst(ruby.ArrayClass))
	})
	csvRowClass.Adjust(func(t *table) {
		t.Before("[] field", takes(0, ruby.IntegerClass, ruby.StringClass, ruby.SymbolClass, ruby.NilClass))
		t.Partial("[] field fields")
	})
	genericURI.Adjust(func(t *table) {
		t.Before("hostname=", takes(0, ruby.StringClass, ruby.NilClass))
		t.Before("user= password=", takes(0, ruby.StringClass, ruby.NilClass))
		t.Before("select", takes(0, ruby.SymbolClass))
	})
	uriParser.Adjust(func(t *table) {
		t.Before("escape unescape", sendsTo("gsub"))
		t.Before("escape", takes(1, ruby.StringClass, ruby.RegexpClass))
		t.Before("parse", takes(0, ruby.StringClass))
		t.Partial("unescape")
	})
	uriModule.Adjust(func(t *table) {
		t.Before("decode_www_form", sendsTo("ascii_only?"))
		t.Before("split decode_www_form_component decode_uri_component", takes(0, ruby.StringClass))
		t.Partial("decode_www_form decode_www_form_component decode_uri_component encode_www_form encode_www_form_component encode_uri_component")
	})
}

func adjustCryptography() {
	hmacClass.Adjust(func(t *table) {
		t.Without("digest! hexdigest! base64digest!")
		t.Before("digest hexdigest base64digest", func(c *call) {
			if c.Self != hmacClass {
				needArgs(c, 0, 0)
			}
		})
	})
	opensslRandom.Adjust(func(t *table) {
		t.Without("pseudo_bytes")
		t.Before("random_bytes", func(c *call) { c.Int(0) })
	})
	cipherClass.Adjust(func(t *table) { t.Partial("encrypt decrypt auth_tag update") })
	pkeyClass.Adjust(func(t *table) { t.Partial("private_to_der sign verify") })
	rsaClass.Adjust(func(t *table) {
		t.Partial("generate to_pem export to_s")
		t.Before("generate", takes(0, ruby.IntegerClass))
		t.Before("generate", refuseBlock)
	})
	ecClass.Adjust(func(t *table) { t.Without("to_s") })
	pkcs12Class.Adjust(func(t *table) { t.Partial("create") })
}

func adjustMachine() {
	// A stream that is closed has no state to tell.
	whileOpen := func(t *table) { t.Before("flush sync sync= tty? isatty", func(c *call) { opened(c) }) }
	ioClass.Adjust(func(t *table) {
		whileOpen(t)
		t.Before("readpartial sysread read_nonblock", func(c *call) {
			if c.Arg(1) != nil && !c.Keywords {
				c.Text(1)
			}
		})
		t.Before("timeout= wait_readable", func(c *call) {
			if seconds, isNumber := floatOf(c.Arg(0)); c.Arg(0) != nil && (!isNumber || seconds < 0) {
				refuseArgument(c, c.Args[0])
			}
		})
		t.Before("lineno", func(c *call) { readable(c) })
		t.Before("binread", takes(1, ruby.NumericClass, ruby.NilClass))
		t.Before("select", func(c *call) {
			for _, streams := range c.Args[:min(3, len(c.Args))] {
				c.ToAry(orElse(streams, list()))
			}
		})
		t.Partial("pipe set_encoding")
	})
	tempfileClass.Adjust(func(t *table) {
		whileOpen(t)
		t.Before("pos= truncate", func(c *call) { c.Int(0) })
		t.Partial("set_encoding")
	})
	stringIOClass.Adjust(func(t *table) {
		t.Without("fdatasync")
		t.Partial("initialize open")
	})
	fileTestModule.Adjust(func(t *table) { t.Without("atime ctime mtime ftype stat lstat") })
	statClass.Adjust(func(t *table) { t.Without("empty? exist?") })
	dirClass.Adjust(func(t *table) {
		t.Before("initialize open children each_child entries foreach", func(c *call) {
			if len(c.Args) > 0 { // an open Dir has some of these too, with no arguments
				plain := *c
				plain.Named(1, "encoding")
				needArgs(&plain, 1, 1)
			}
		})
	})
	pathnameClass.Adjust(func(t *table) { t.Before("chown lchown utime", positional(2, 2)) })
	envClass.Adjust(func(t *table) {
		t.Before("[] key? has_key? include? member? delete assoc", func(c *call) { needArgs(c, 1, 1) })
		t.Before("values_at slice except key value? has_value?", takes(0, ruby.StringClass))
	})
	statusClass.Adjust(func(t *table) {
		t.Before(">> &", func(c *call) {
			if count(c, 0, "negative value") > 63 && c.Name == ">>" {
				refuseArgument(c, c.Args[0])
			}
		})
	})
	basicSocket.Adjust(func(t *table) {
		t.Before("send", func(c *call) { c.Text(0) })
		t.Before("shutdown", func(c *call) {
			if len(c.Args) > 0 && c.Args[0] != ruby.Int(1) && c.Args[0] != ruby.Symbol("WR") {
				refuseArgument(c, c.Args[0])
			}
		})
		t.Partial("recv send")
	})
	ipSocket.Adjust(func(t *table) {
		t.Before("addr peeraddr", takes(0, ruby.FalseClass, ruby.NilClass))
		t.Partial("addr peeraddr")
	})
	tcpSocket.Adjust(func(t *table) { t.Partial("initialize") })
	socketClass.Adjust(func(t *table) {
		t.Before("getaddrinfo", takesFirst(ruby.StringClass))
		t.Before("getaddrinfo", takes(1, ruby.IntegerClass, ruby.StringClass, ruby.SymbolClass, ruby.NilClass))
		t.Partial("getaddrinfo tcp")
	})
	sslSocket.Adjust(func(t *table) {
		t.Without("binmode close_read close_write each_char external_encoding fdatasync fsync isatty tty? lineno lineno= pos pos= tell " +
			"putc readbyte rewind seek set_encoding")
		t.Before("read", takesFirst(ruby.IntegerClass, ruby.NilClass))
		t.Before("printf", takesFirst(ruby.StringClass))
		t.Around("each each_line each_byte", func(c *call, inner ruby.Native) value {
			c.NeedBlock()
			inner(c)
			return nil
		})
		t.Before("<< write syswrite hostname= post_connection_check gets readline readlines each each_line", takes(0, ruby.StringClass))
		t.Before("gets readline readlines each each_line read", func(c *call) {
			if len(c.Args) > 1 {
				refuseArgument(c, c.Args[1])
			}
		})
	})
}
