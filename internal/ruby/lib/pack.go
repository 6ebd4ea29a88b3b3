package lib

import (
	"encoding/base64"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/pullet/internal/ruby"
)

func init() {
	ruby.ArrayClass.Define(func(t *table) { t.Def("pack", 1, 1, pack) })
	ruby.StringClass.Define(func(t *table) {
		t.Def("unpack", 1, 1, func(c *call) value {
			if c.Block == nil {
				return unpack(c)
			}
			return listOrYield(c, c.ToAry(c.Send(unpack(c), "compact"))) // a block gets no nil for what is missing
		})
		t.Def("unpack1", 1, 1, func(c *call) value { return c.Send(c.Send(unpack(c), "compact"), "first") })
	})
}

// A directive is one step of a template for pack. Numbers are laid out as on 64-bit little-endian Linux.
type directive struct {
	kind      byte
	count     int
	counted   bool // the count was written
	all       bool // it was *
	width     int  // in bytes, for a number
	bigEndian bool
}

func (d directive) isFloat() bool { return strings.IndexByte("DdEGFfeg", d.kind) >= 0 }

// digitBits is the size of a digit of H, h, B or b.
func (d directive) digitBits() int {
	if d.kind|0x20 == 'h' {
		return 4
	}
	return 1
}

// digitShift says where digit i sits in its byte.
func (d directive) digitShift(i int) int {
	shift := i * d.digitBits() % 8
	if d.kind < 'a' {
		return 8 - d.digitBits() - shift
	}
	return shift
}

func directives(c *call) []directive {
	var all []directive
	for s := strings.TrimLeft(c.Text(0), whitespace); s != ""; s = strings.TrimLeft(s, whitespace) {
		d := directive{kind: s[0], count: 1, bigEndian: strings.IndexByte("nNgG", s[0]) >= 0}
		for i, kinds := range [...]string{"Cc", "Ssnv", "LlIiNVFfeg", "QqJjDdEG"} {
			if strings.IndexByte(kinds, d.kind) >= 0 {
				d.width = 1 << i
			}
		}
		if d.width == 0 && strings.IndexByte("aAZHhBbUmx", d.kind) < 0 {
			c.Refuse("the directive %q of %s", s[:1], c.Name)
		}
		for s = s[1:]; s != "" && strings.IndexByte("_!<>", s[0]) >= 0; s = s[1:] {
			if s[0] == '>' {
				d.bigEndian = true
			} else if s[0] != '<' && d.kind|0x20 == 'l' {
				d.width = 8
			}
		}
		var digits string
		s, d.all = strings.CutPrefix(s, "*")
		if !d.all {
			digits, s = cutDigits(s, 10)
		}
		d.counted = digits != ""
		if d.counted {
			d.count, _ = strconv.Atoi(digits) // too large gives the greatest int
			c.Grow(d.count)
		}
		all = append(all, d)
	}
	return all
}

func pack(c *call) value {
	b, rest, encoding := &buffer{in: c.Interp}, items(c), binary
	next := func() (v value) {
		if len(rest) == 0 {
			c.Raise(ruby.ArgumentError, "too few arguments")
		}
		v, rest = rest[0], rest[1:]
		return v
	}
	for i, d := range directives(c) {
		switch {
		case d.kind == 'x':
			if !d.all {
				b.add(strings.Repeat("\x00", d.count))
			}
		case d.width == 0 && d.kind != 'U':
			b.add(packText(d, c.ToStr(orElse(next(), str(""))).Text()))
		default:
			if d.all {
				d.count = len(rest)
			}
			for range d.count {
				b.add(packNumber(c.Interp, d, next()))
			}
		}
		if i == 0 && (d.kind == 'U' || d.kind == 'm') {
			encoding = ""
		}
	}
	return encoded(b.String(), encoding)
}

func packNumber(in *interp, d directive, v value) string {
	var bits uint64
	switch {
	case d.kind == 'U':
		return character(in, in.ToInt(v), "")
	case d.isFloat() && d.width == 8:
		bits = math.Float64bits(toFloat(in, v))
	case d.isFloat():
		bits = uint64(math.Float32bits(float32(toFloat(in, v))))
	default:
		bits = new(big.Int).And(bigOf(toInteger(in, v)), new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	}
	out := make([]byte, d.width)
	for i := range out {
		out[i] = byte(bits >> (8 * i))
	}
	if d.bigEndian {
		slices.Reverse(out)
	}
	return string(out)
}

func packText(d directive, s string) string {
	if d.kind == 'm' {
		switch {
		case d.count == 0:
			return base64.StdEncoding.EncodeToString([]byte(s))
		case d.count <= 2:
			return base64Lines(s, 45)
		}
		return base64Lines(s, d.count/3*3)
	}
	if d.all {
		d.count = len(s)
		if d.kind == 'Z' {
			d.count++
		}
	}
	s = s[:min(len(s), d.count)]
	switch d.kind {
	case 'A':
		return s + strings.Repeat(" ", d.count-len(s))
	case 'a', 'Z':
		return s + strings.Repeat("\x00", d.count-len(s))
	}
	out := make([]byte, (d.count*d.digitBits()+7)/8)
	for i := range len(s) {
		digit := s[i]
		if isLetter(digit) && d.digitBits() == 4 {
			digit += 9
		}
		out[i*d.digitBits()/8] |= digit & (1<<d.digitBits() - 1) << d.digitShift(i)
	}
	return string(out)
}

func unpack(c *call) *ruby.Array {
	out, s := list(), text(c)
	for _, d := range directives(c) {
		if d.width == 0 && d.kind != 'U' {
			v, used := unpackText(c.Interp, d, s)
			s = s[used:]
			if v != nil {
				push(c.Interp, out, v)
			}
			continue
		}
		for i := 0; d.all && len(s) >= max(d.width, 1) || !d.all && i < d.count; i++ {
			switch {
			case d.kind == 'U' && s != "":
				r, size := utf8.DecodeRuneInString(s)
				if r == utf8.RuneError && size == 1 {
					c.Raise(ruby.ArgumentError, "malformed UTF-8 character")
				}
				push(c.Interp, out, ruby.Int(r))
				s = s[size:]
			case d.kind == 'U':
			case len(s) < d.width:
				push(c.Interp, out, nil)
			default:
				push(c.Interp, out, unpackNumber(d, []byte(s[:d.width])))
				s = s[d.width:]
			}
		}
	}
	return out
}

func unpackNumber(d directive, bytes []byte) value {
	if !d.bigEndian {
		slices.Reverse(bytes)
	}
	n := new(big.Int).SetBytes(bytes)
	switch unused := 64 - 8*d.width; {
	case d.isFloat() && d.width == 8:
		return ruby.Float(math.Float64frombits(n.Uint64()))
	case d.isFloat():
		return ruby.Float(math.Float32frombits(uint32(n.Uint64())))
	case strings.IndexByte("cslqij", d.kind) >= 0:
		return ruby.Int(n.Uint64()<<unused) >> unused
	}
	return ruby.NewInteger(n)
}

func unpackText(in *interp, d directive, s string) (v value, used int) {
	n := min(d.count, len(s))
	if d.all {
		n = len(s)
	}
	switch d.kind {
	case 'm':
		if d.count == 0 {
			return strictDecode64(in, s), len(s)
		}
		return decode64(s), len(s)
	case 'x':
		if !d.all && d.count > len(s) {
			in.Raise(ruby.ArgumentError, "x outside of string")
		}
		return nil, n
	case 'a':
		return Binary(s[:n]), n
	case 'A':
		return Binary(strings.TrimRight(s[:n], " \x00")), n
	case 'Z':
		head, _, found := strings.Cut(s[:n], "\x00")
		if found && d.all {
			n = len(head) + 1
		}
		return Binary(head), n
	}
	n = len(s) * 8 / d.digitBits()
	if !d.all {
		n = min(n, d.count)
	}
	in.Grow(n)
	digits := make([]byte, n)
	for i := range digits {
		digits[i] = "0123456789abcdef"[s[i*d.digitBits()/8]>>d.digitShift(i)&(1<<d.digitBits()-1)]
	}
	return str(string(digits)), (n*d.digitBits() + 7) / 8
}
