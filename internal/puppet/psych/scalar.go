package psych

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/pullet/internal/puppet/pcore"
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	timeForm    = lazy(`^(-?\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|\s+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:\s*(Z|[-+]\d\d?:?(?:\d\d)?))?$`)
	dateForm    = lazy(`^(\d{4})-(1[012]|0?\d)-([12]\d|3[01]|0?\d)$`)
	base60Form  = lazy(`^[-+]?\d[\d_]*(?::[0-5]?\d){1,2}(\.[\d_]*)?$`)
	floatForm   = lazy(`^[-+]?(?:\d[\d_,]*)?\.\d*(?:[eE][-+]\d+)?$`)
	integerForm = lazy(`^[-+]?(?:0b[01_,]+|0[0-7_,]*|[1-9](?:[_,]?\d)*|0x[\da-fA-F_,]+)$`)
)

// longestNumber bounds the digits that are converted, which takes quadratic time.
const longestNumber = 10_000

// resolve gives the meaning of a scalar that has no quotes.
func resolve(text string) (pcore.Value, error) {
	if text == "" {
		return pcore.Undef, nil
	}
	if wordLike(text) || strings.Contains(text, "\n") {
		return keyword(text), nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && text[0] > '0' {
		return pcore.Integer(n), nil
	}
	if text[0] == ':' && len(text) > 1 {
		return symbol(text[1:]), nil
	}
	if !strings.Contains("0123456789+-.", text[:1]) || strings.Count(text, ".") > 1 {
		return pcore.String(text), nil
	}
	switch dateLike(text) {
	case "Time":
		return moment(text), nil
	case "Date":
		if day, err := time.Parse("2006-1-2", text); err == nil {
			return Date{day}, nil
		}
		return pcore.String(text), nil
	}
	return number(text)
}

// wordLike reports whether one of the first two characters rules a number out.
func wordLike(text string) bool {
	wordy := func(r rune) bool {
		return unicode.IsLetter(r) || strings.ContainsRune("_ \t\r\n\f\v!@#$%^&*(){}<>|/\\~;=", r)
	}
	first, size := utf8.DecodeRuneInString(text)
	second, _ := utf8.DecodeRuneInString(text[size:])
	return wordy(first) || !strings.ContainsRune("0123456789.:-", first) && wordy(second)
}

func keyword(text string) pcore.Value {
	if len(text) <= 5 {
		switch strings.ToLower(text) {
		case "~", "null", "null\n":
			return pcore.Undef
		case "yes", "true", "on", "yes\n", "true\n", "on\n":
			return pcore.Boolean(true)
		case "no", "false", "off", "no\n", "off\n":
			return pcore.Boolean(false)
		}
	}
	return pcore.String(text)
}

func symbol(name string) Symbol {
	if name[0] == '"' || name[0] == '\'' {
		if end := strings.LastIndexByte(name, name[0]); end > 0 {
			return Symbol(strings.TrimPrefix(name[1:end], ":"))
		}
	}
	return Symbol(name)
}

// dateLike names the class that text has the form of, "Date" or "Time", or gives "".
func dateLike(text string) string {
	switch {
	case len(text) < 8 || text[4] != '-' && text[5] != '-' || text[1] < '0' || text[1] > '9':
		return ""
	case dateForm().MatchString(text):
		return "Date"
	case timeForm().MatchString(text):
		return "Time"
	}
	return ""
}

func moment(text string) pcore.Value {
	m := timeForm().FindStringSubmatch(text)
	var n [6]int
	for i := range n {
		n[i], _ = strconv.Atoi(m[i+1])
	}
	if n[1] < 1 || n[1] > 12 || n[2] < 1 || n[2] > 31 || n[3] > 24 || n[4] > 59 || n[5] > 60 {
		return pcore.String(text)
	}
	nanos, _ := strconv.Atoi((m[7] + "000000000")[:9])
	zone := time.UTC
	if offset := m[8]; offset != "" && offset != "Z" {
		hours, minutes, colon := strings.Cut(offset[1:], ":")
		if !colon && len(hours) > 2 {
			hours, minutes = hours[:2], hours[2:]
		}
		h, _ := strconv.Atoi(hours)
		mins, _ := strconv.Atoi(minutes)
		seconds := h*3600 + mins*60
		if offset[0] == '-' && h > 0 {
			seconds = -seconds
		}
		zone = time.FixedZone("", seconds)
	}
	t := time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], nanos, zone)
	if m[8] == "" {
		t = t.Local()
	}
	return Time{t}
}

func number(text string) (pcore.Value, error) {
	switch strings.ToLower(text) {
	case "0":
		return pcore.Integer(0), nil
	case ".inf", "+.inf":
		return pcore.Float(math.Inf(1)), nil
	case "-.inf":
		return pcore.Float(math.Inf(-1)), nil
	case ".nan":
		return pcore.Float(math.NaN()), nil
	case ".", "+.", "-.":
		return pcore.String(text), nil
	}
	bare := strings.ReplaceAll(strings.ReplaceAll(text, ",", ""), "_", "")
	switch {
	case strings.Contains(text, ":"):
		if base60Form().MatchString(text) {
			return base60(text), nil
		}
	case strings.Contains(text, "."):
		if floatForm().MatchString(text) {
			f, err := strconv.ParseFloat(bare, 64)
			if err != nil && !math.IsInf(f, 0) {
				return nil, fmt.Errorf("invalid value for Float(): %q", text)
			}
			return pcore.Float(f), nil
		}
	case integerForm().MatchString(text):
		return integer(bare)
	}
	return pcore.String(text), nil
}

func integer(digits string) (pcore.Value, error) {
	if n, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return pcore.Integer(n), nil
	}
	if len(digits) > longestNumber {
		return nil, fmt.Errorf("a number has more than the limit of %d digits", longestNumber)
	}
	if n, ok := new(big.Int).SetString(digits, 0); ok {
		return BigInt{n}, nil
	}
	return nil, fmt.Errorf("invalid value for Integer(): %q", digits)
}

// base60 reads hours, minutes and seconds. Psych takes the first of two parts as
// hours too, so 1:30 is 5400, and a sign belongs to that part alone.
func base60(text string) pcore.Value {
	sum, weight := 0.0, 3600.0
	for part := range strings.SplitSeq(text, ":") {
		part, _, _ = strings.Cut(part, "__")
		f, _ := strconv.ParseFloat(strings.ReplaceAll(part, "_", ""), 64)
		sum += float64(f * weight)
		weight /= 60
	}
	if strings.Contains(text, ".") || math.Abs(sum) >= 1<<53 {
		return pcore.Float(sum)
	}
	return pcore.Integer(sum)
}
