package rbfmt

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxWidth bounds a width or a precision, so that a format cannot exhaust memory.
const MaxWidth = 1 << 24

// Arg is an operand of Sprintf. Each method is one of Ruby's conversions.
type Arg interface {
	Text() (string, error)      // to_s
	Inspect() (string, error)   // inspect
	Integer() (*big.Int, error) // Integer(), which drops a fraction
	Float() (float64, error)    // Float()
	IsString() bool             // decides what %c does
}

// Sprintf is Kernel#sprintf. The function named resolves %<name> and %{name}; it may be nil.
func Sprintf(format string, args []Arg, named func(name string) (Arg, error)) (string, error) {
	p := printer{rest: format, args: args, named: named}
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(p.rest, "%")
		out.WriteString(literal)
		if !found {
			return out.String(), nil
		}
		p.rest = rest
		text, err := p.directive()
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
}

type printer struct {
	rest  string
	args  []Arg
	named func(string) (Arg, error)
	used  int    // operands taken in turn
	style string // how operands have been chosen; Ruby allows one way to a format
}

type spec struct {
	space, plus, left, zero, alt bool
	width, precision             int // precision is -1 when absent
}

func (p *printer) choose(style string) error {
	if p.style != "" && p.style != style {
		return fmt.Errorf("%s argument after %s ones", style, p.style)
	}
	p.style = style
	return nil
}

// operand takes argument n, counted from 1, or the next one for 0.
func (p *printer) operand(n int) (Arg, error) {
	style := "numbered"
	if n == 0 {
		p.used++
		n, style = p.used, "unnumbered"
	}
	if err := p.choose(style); err != nil {
		return nil, err
	}
	if n > len(p.args) {
		return nil, errors.New("too few arguments")
	}
	return p.args[n-1], nil
}

func (p *printer) take(c string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, c)
	return ok
}

func (p *printer) number() (n int, err error) {
	for ; p.rest != "" && '0' <= p.rest[0] && p.rest[0] <= '9'; p.rest = p.rest[1:] {
		n = n*10 + int(p.rest[0]-'0')
		if n > MaxWidth {
			return 0, errors.New("width too big")
		}
	}
	return n, nil
}

// star reads a width or a precision from an operand.
func (p *printer) star() (int, error) {
	before := p.rest
	position, err := p.number()
	if err != nil || !p.take("$") {
		p.rest, position = before, 0
	}
	arg, err := p.operand(position)
	if err != nil {
		return 0, err
	}
	if arg.IsString() {
		return 0, errors.New("no implicit conversion of String into Integer")
	}
	n, err := arg.Integer()
	if err != nil {
		return 0, err
	}
	if n.CmpAbs(big.NewInt(MaxWidth)) > 0 {
		return 0, errors.New("width too big")
	}
	return int(n.Int64()), nil
}

func (p *printer) byName(closer string) (Arg, error) {
	name, rest, ok := strings.Cut(p.rest, closer)
	if !ok {
		return nil, errors.New("malformed name - unmatched parenthesis")
	}
	p.rest = rest
	if err := p.choose("named"); err != nil {
		return nil, err
	}
	if p.named == nil {
		return nil, errors.New("one hash required")
	}
	return p.named(name)
}

// directive reads and carries out what follows one %.
func (p *printer) directive() (string, error) {
	s := spec{precision: -1}
	var arg Arg
	var err error
	for first := true; err == nil; first = false {
		if p.rest == "" {
			return "", errors.New("incomplete format specifier; use %% (double %) instead")
		}
		c, size := utf8.DecodeRuneInString(p.rest)
		if '1' <= c && c <= '9' {
			var n int
			n, err = p.number()
			if err == nil && p.take("$") {
				arg, err = p.operand(n)
			} else if s.precision >= 0 {
				err = errors.New("width after precision")
			} else {
				s.width = n
			}
			continue
		}
		p.rest = p.rest[size:]
		switch c {
		case ' ', '+', '-', '0', '#':
			err = s.flag(c)
		case '*':
			s.width, err = p.star()
			if s.width < 0 {
				s.left, s.width = true, -s.width
			}
		case '.':
			if p.take("*") {
				s.precision, err = p.star()
				s.precision = max(s.precision, -1)
			} else {
				s.precision, err = p.number()
			}
		case '<':
			arg, err = p.byName(">")
		case '{':
			arg, err = p.byName("}")
			if err == nil {
				return s.convert('s', arg)
			}
		case '%', '\n', 0:
			if !first {
				return "", errors.New("invalid format character - %")
			}
			return "%" + strings.TrimPrefix(string(c), "%"), nil
		default:
			if !strings.ContainsRune("diuxXobBfeEgGaAcsp", c) {
				return "", fmt.Errorf("malformed format string - %%%c", c)
			}
			if arg == nil {
				arg, err = p.operand(0)
				if err != nil {
					return "", err
				}
			}
			return s.convert(byte(c), arg)
		}
	}
	return "", err
}

func (s *spec) flag(c rune) error {
	if s.precision >= 0 {
		return errors.New("flag after precision")
	}
	if s.width > 0 {
		return errors.New("flag after width")
	}
	*[...]*bool{&s.space, &s.plus, &s.left, &s.zero, &s.alt}[strings.IndexRune(" +-0#", c)] = true
	return nil
}

func (s spec) convert(verb byte, arg Arg) (string, error) {
	switch verb {
	case 's', 'p':
		read := arg.Text
		if verb == 'p' {
			read = arg.Inspect
		}
		text, err := read()
		return s.pad(truncate(text, s.precision)), err
	case 'c':
		text, err := character(arg)
		return s.pad(text), err
	case 'f', 'e', 'E', 'g', 'G', 'a', 'A':
		f, err := arg.Float()
		return s.float(verb, f), err
	}
	n, err := arg.Integer()
	if err != nil {
		return "", err
	}
	return s.integer(verb, n), nil
}

func character(arg Arg) (string, error) {
	if arg.IsString() {
		text, err := arg.Text()
		return truncate(text, 1), err
	}
	n, err := arg.Integer()
	if err != nil {
		return "", err
	}
	if n.Sign() < 0 || n.Cmp(big.NewInt(utf8.MaxRune)) > 0 {
		return "", errors.New("invalid character")
	}
	return string(rune(n.Int64())), nil
}

func truncate(text string, characters int) string {
	for i := range text {
		characters--
		if characters == -1 {
			return text[:i]
		}
	}
	return text
}

func (s spec) pad(text string) string {
	fill := strings.Repeat(" ", max(0, s.width-utf8.RuneCountInString(text)))
	if s.left {
		return text + fill
	}
	return fill + text
}

func (s spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.plus:
		return "+"
	case s.space:
		return " "
	}
	return ""
}

func (s spec) integer(verb byte, n *big.Int) string {
	base, prefix := 10, ""
	if i := strings.IndexByte("xXobB", verb); i >= 0 {
		base = [...]int{16, 16, 8, 2, 2}[i]
		if s.alt && n.Sign() != 0 {
			prefix = [...]string{"0x", "0X", "0", "0b", "0B"}[i]
		}
	}
	digits, fill, least := new(big.Int).Abs(n).Text(base), "0", s.precision
	if n.Sign() < 0 && base != 10 && !s.plus && !s.space {
		// With no sign to print, Ruby shows two's complement after two dots.
		fill = strconv.FormatInt(int64(base-1), base)
		wrap := new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen()/12+2)*12)
		digits = fill + strings.TrimLeft(wrap.Add(wrap, n).Text(base), fill)
		if base == 8 {
			prefix = ""
		}
		prefix, least = prefix+"..", least-2
	} else {
		if base == 8 && least > len(digits) {
			prefix = ""
		}
		if least == 0 && n.Sign() == 0 && (base != 8 || !s.alt) {
			digits = ""
		}
		prefix = s.sign(n.Sign() < 0) + prefix
	}
	if s.zero && !s.left && s.precision < 0 {
		least = s.width - len(prefix)
	}
	digits = strings.Repeat(fill, max(0, least-len(digits))) + digits
	if verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return s.pad(prefix + digits)
}

func (s spec) float(verb byte, f float64) string {
	if math.IsNaN(f) {
		return s.pad(s.sign(false) + "NaN")
	}
	prefix := s.sign(math.Signbit(f))
	if math.IsInf(f, 0) {
		return s.pad(prefix + "Inf")
	}
	digits := s.magnitude(verb|0x20, math.Abs(f))
	if verb < 'a' {
		digits = strings.ToUpper(digits)
	}
	if verb|0x20 == 'a' {
		prefix, digits = prefix+digits[:2], digits[2:]
	}
	if s.zero && !s.left {
		prefix += strings.Repeat("0", max(0, s.width-len(prefix)-len(digits)))
	}
	return s.pad(prefix + digits)
}

// settleTie rounds to the even figure a number that is within a rounding error of halfway.
// Ruby does so, where C goes by the exact binary value: 2.675 gives 2.68, not 2.67.
func settleTie(f float64, verb byte, precision int) float64 {
	const mostFigures = 14 // beyond which Ruby is exact too
	_, written, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	power, _ := strconv.Atoi(written)
	figures := precision + 1
	if verb == 'f' {
		figures += power
	}
	if f == 0 || figures < 1 || figures > mostFigures {
		return f
	}
	rest := f / math.Pow10(power)
	if power < 0 {
		rest = f * math.Pow10(-power)
	}
	tolerance := (2*rest + 7) * 0x1p-52 * math.Pow10(figures-1)
	var kept int64
	for range figures {
		figure, fraction := math.Modf(rest)
		kept, rest = kept*10+int64(figure), fraction*10
	}
	if math.Abs(rest/10-0.5) > tolerance {
		return f
	}
	even, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", kept+kept%2, power-figures+1), 64)
	return even
}

// magnitude writes a finite number that is not negative, as C does.
func (s spec) magnitude(verb byte, f float64) string {
	precision, marker, trim := s.precision, "e", false
	if verb == 'a' {
		verb, marker = 'x', "p"
	} else if precision < 0 {
		precision = 6
	}
	if verb == 'g' {
		verb, precision, trim = 'e', max(precision, 1)-1, !s.alt
		_, written, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision, 64), "e")
		if power, _ := strconv.Atoi(written); -4 <= power && power <= precision {
			verb, precision = 'f', precision-power
		}
	}
	if verb != 'x' {
		f = settleTie(f, verb, precision)
	}
	mantissa, exponent, scaled := strings.Cut(strconv.FormatFloat(f, verb, precision, 64), marker)
	if point := strings.Contains(mantissa, "."); point && trim {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	} else if !point && s.alt {
		mantissa += "."
	}
	if !scaled {
		return mantissa
	}
	if verb == 'x' && exponent[1] == '0' {
		exponent = exponent[:1] + exponent[2:]
	}
	return mantissa + marker + exponent
}
