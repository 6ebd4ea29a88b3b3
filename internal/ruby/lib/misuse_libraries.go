package lib

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

// The arguments that the standard libraries were written for; see misuse.go. These checks run before those.

func init() {
	adjustCalendar()
	adjustSockets()
	adjustTools()
	adjustKeys()
	adjustPaths()
}

// A kind reports whether a value may stand as an argument.
type kind func(*interp, value) bool

func anything(*interp, value) bool { return true }

func instanceOf(classes ...*ruby.Class) kind {
	return func(in *interp, v value) bool {
		return slices.ContainsFunc(classes, func(class *ruby.Class) bool { return in.IsA(v, class) })
	}
}

func either(a, b kind) kind {
	return func(in *interp, v value) bool { return a(in, v) || b(in, v) }
}

func among(values ...value) kind {
	return func(_ *interp, v value) bool { return slices.Contains(values, v) }
}

// smallInteger leaves out the Integers that C would have to convert, or could not.
func smallInteger(_ *interp, v value) bool {
	n, ok := v.(ruby.Int)
	return ok && n == ruby.Int(int32(n))
}

func isLength(_ *interp, v value) bool {
	n, ok := v.(ruby.Int)
	return ok && n >= 0
}

func listOf(item kind) kind {
	return func(in *interp, v value) bool {
		all, ok := v.(*ruby.Array)
		return ok && !slices.ContainsFunc(all.Items, func(v value) bool { return !item(in, v) })
	}
}

// signature refuses an argument that is not of the kind for its place, and any beyond the last place.
func signature(kinds ...kind) func(*call) {
	return func(c *call) {
		for i, arg := range c.Args {
			if i >= len(kinds) || !kinds[i](c.Interp, arg) {
				refuseArgument(c, arg)
			}
		}
	}
}

// isOffset reports whether DateTime reads a value as Time does.
func isOffset(in *interp, v value) bool {
	return v == ruby.Int(0) || in.Matches(compile(in, `\A(?:Z|UTC|[-+](?:[01]\d|2[0-3]):?[0-5]\d)\z`, 0), v)
}

// isGlobFlags reports whether a value is made of the File::FNM constants.
func isGlobFlags(_ *interp, v value) bool {
	flags, ok := v.(ruby.Int)
	return ok && flags >= 0 && flags < 32
}

func adjustCalendar() {
	dateClass.Adjust(func(t *table) {
		t.Before("parse iso8601", takesFirst(ruby.StringClass, ruby.NilClass, ruby.IntegerClass))
		t.Before("iso8601", func(c *call) {
			if len(c.Args) == 1 && c.Args[0] == nil {
				c.Raise(dateError, "invalid date")
			}
		})
		t.Before("leap?", signature(smallInteger))
		t.Before("new civil valid_date? valid_civil?", func(c *call) {
			for _, arg := range c.Args[:min(3, len(c.Args))] {
				if c.IsA(arg, ruby.NumericClass) && !smallInteger(c.Interp, arg) {
					refuseArgument(c, arg)
				}
			}
		})
		t.Partial("new civil parse iso8601")
		t.Before("new civil", func(c *call) {
			if c.Self.(*ruby.Class).Inherits(dateTimeClass) {
				signature(anything, anything, anything, smallInteger, smallInteger, instanceOf(ruby.NumericClass), isOffset)(c)
			} else {
				signature(anything, anything, anything)(c)
			}
		})
	})
}

func adjustSockets() {
	text, noFlags := instanceOf(ruby.StringClass), among(ruby.Int(0))
	basicSocket.Adjust(func(t *table) { t.Before("send", signature(text, noFlags)) })
	ipSocket.Adjust(func(t *table) { t.Before("getaddress", signature(text)) })
	sslSocket.Adjust(func(t *table) {
		t.Before("initialize", signature(anything, func(_ *interp, v value) bool { return v != nil }))
	})
	ipAddrClass.Adjust(func(t *table) {
		t.Before("<< >> prefix=", signature(smallInteger))
		t.Before("mask mask!", signature(either(smallInteger, func(in *interp, v value) bool { return text(in, v) && !strings.Contains(in.ToS(v), "/") })))
		t.Before("initialize", signature(anything, among(ruby.Int(unix.AF_UNSPEC), ruby.Int(unix.AF_INET), ruby.Int(unix.AF_INET6))))
	})
	udpSocket.Adjust(func(t *table) {
		t.Before("initialize", signature(among(ruby.Int(unix.AF_INET), ruby.Int(unix.AF_INET6), ruby.Symbol("INET"), ruby.Symbol("INET6"))))
		t.Before("connect", signature(text, anything))
		t.Before("send", signature(text, noFlags, text, anything))
		t.Before("send", func(c *call) {
			if len(c.Args) == 3 {
				c.Refuse("sending to a packed address")
			}
		})
		t.Partial("recvfrom")
	})
}

func adjustTools() {
	requirementClass.Adjust(func(t *table) {
		t.Before("create", takes(0, ruby.StringClass, ruby.ArrayClass, versionClass, ruby.NilClass))
	})
	ruby.ERBClass.Adjust(func(t *table) {
		t.Before("initialize", func(c *call) {
			named := *c
			options(&named, "trim_mode eoutvar")
		})
	})
	uriModule.Adjust(func(t *table) { t.Before("decode_www_form", takes(0, ruby.StringClass, ruby.NilClass)) })
	csvClass.Adjust(func(t *table) {
		t.Before("generate", func(c *call) {
			if c.Block == nil {
				c.Refuse("CSV.generate with no block")
			}
		})
		t.Before("read foreach", func(c *call) {
			if len(c.Args) > 1 && !c.Keywords {
				refuseArgument(c, c.Args[1])
			}
		})
	})
	genericURI.Adjust(func(t *table) {
		t.Before("user= password= userinfo=", func(c *call) {
			if !ownURI(c).has("host") {
				c.Refuse("a login in a URI that has no host")
			}
		})
		t.Before("normalize normalize!", func(c *call) {
			if ownURI(c)["scheme"] == "ftp" {
				c.Refuse("normalizing an FTP URI")
			}
		})
		t.Before("user=", func(c *call) {
			if strings.Contains(c.ToS(c.Args[0]), ":") {
				c.Refuse("a colon in the user of a URI")
			}
		})
		t.Before("port=", func(c *call) {
			port, isNumber := c.Args[0].(ruby.Int)
			if text := c.ToS(c.Args[0]); isNumber && port < 0 || text != strings.Trim(text, whitespace) {
				refuseArgument(c, c.Args[0])
			}
		})
	})
}

func adjustKeys() {
	text := instanceOf(ruby.StringClass)
	textOrNil := either(text, among(nil))
	pkcs5Module.Adjust(func(t *table) {
		t.Before("pbkdf2_hmac pbkdf2_hmac_sha1", signature(text, text, smallInteger, smallInteger, anything))
	})
	digestBase.Adjust(func(t *table) { t.Partial("file") })
	cipherClass.Adjust(func(t *table) {
		t.Before("padding=", signature(smallInteger))
		t.Before("update", func(c *call) {
			takes(0, ruby.StringClass, ruby.NilClass)(c)
			if c.Arg(0) != nil && c.Text(0) == "" && state[*aesCipher](c).ended {
				c.Refuse("no data for a cipher that has ended")
			}
		})
	})
	pkeyClass.Adjust(func(t *table) { t.Before("private_to_pem public_to_pem", signature()) })
	for _, family := range [...]*ruby.Class{rsaClass, ecClass} {
		family.Adjust(func(t *table) {
			t.Before("initialize", func(c *call) {
				if len(c.Args) == 2 || t.Class() == ecClass {
					signature(text, textOrNil)(c)
				}
			})
		})
	}
	pkcs12Class.Adjust(func(t *table) {
		certificate := instanceOf(certificateClass)
		t.Before("create", signature(textOrNil, textOrNil, instanceOf(pkeyClass), certificate, either(listOf(certificate), among(nil))))
	})
}

func adjustPaths() {
	text, path := instanceOf(ruby.StringClass), instanceOf(ruby.StringClass, pathnameClass)
	named := instanceOf(ruby.HashClass)
	pathnameClass.Adjust(func(t *table) {
		t.Before("fnmatch fnmatch?", signature(text, smallInteger))
		t.Before("chmod", signature(smallInteger))
		t.Before("utime", takes(0, TimeClass, ruby.NumericClass))
		t.Before("truncate", signature(isLength))
		t.Before("rmtree", signature())
		t.Before("write binwrite", takes(1, ruby.IntegerClass, ruby.HashClass))
		t.Before("write binwrite", takesFirst(ruby.StringClass, ruby.NumericClass, ruby.SymbolClass, pathnameClass))
		t.Before("chown lchown", takes(0, ruby.IntegerClass, ruby.NilClass))
		t.Before("each_line readlines", signature(either(either(text, smallInteger), named), named))
		t.Before("realpath", signature(func(in *interp, v value) bool { return v == nil || path(in, v) && pathText(in, v) != "" }))
		t.Before("glob", func(c *call) {
			if c.IsA(c.Self, pathnameClass) {
				signature(func(in *interp, v value) bool { return text(in, v) && in.ToS(v) != "" })(c)
			} else {
				signature(anything, either(isGlobFlags, named))(c)
			}
		})
		t.Partial("glob find each_line")
	})
	tempfileClass.Adjust(func(t *table) {
		t.Before("initialize open create", checkTempName)
		t.Before("set_encoding", signature(func(in *interp, v value) bool {
			return !named(in, v) && !strings.HasPrefix(strings.ToUpper(in.ToS(v)), "UTF-16")
		}))
		t.Before("lstat", func(c *call) { opened(c) })
		// Ruby's passes each call to a File, which finds the faults of the arguments and of the stream in its own order.
		t.Before("<< print write", func(c *call) {
			isEmpty := func(v value) bool { return v == nil || text(c.Interp, v) && c.ToS(v) == "" }
			if state[*stream](c).device() == nil && slices.ContainsFunc(c.Args, isEmpty) {
				c.Refuse("writing nothing to a Tempfile that is closed")
			}
		})
		t.Before("read sysread readpartial seek", func(c *call) {
			if len(c.Args) > 0 && state[*stream](c).device() == nil {
				c.Refuse("%s on a Tempfile that is closed", c.Name)
			}
		})
		t.Before("sysread readpartial", signature(isLength, either(text, among(nil))))
		t.Before("sysread", func(c *call) {
			if c.Arg(0) == ruby.Int(0) && c.Arg(1) != nil {
				c.Refuse("reading no bytes into a buffer")
			}
		})
	})
}
