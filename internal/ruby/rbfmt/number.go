package rbfmt

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

const spaces = " \t\n\v\f\r"

// ParseInteger is Kernel#Integer on a String. With a base of 0, the prefix decides.
func ParseInteger(text string, base int) (*big.Int, error) {
	digits, negative := cutSign(strings.ToLower(strings.Trim(text, spaces)))
	if len(digits) > 2 && digits[0] == '0' {
		if i := strings.IndexByte("bodx", digits[1]); i >= 0 {
			if named := [...]int{2, 8, 10, 16}[i]; base == 0 || base == named {
				base, digits = named, digits[2:]
			}
		}
	}
	if base == 0 {
		base = 10
		if strings.HasPrefix(digits, "0") {
			base = 8
		}
	}
	digits, ok := dropUnderscores(digits, "0123456789abcdefghijklmnopqrstuvwxyz")
	if ok && !strings.ContainsAny(digits, "+-") {
		if n, ok := new(big.Int).SetString(digits, base); ok {
			if negative {
				n.Neg(n)
			}
			return n, nil
		}
	}
	return nil, fmt.Errorf("invalid value for Integer(): %s", Inspect(text))
}

// ParseFloat is Kernel#Float on a String.
func ParseFloat(text string) (float64, error) {
	digits, negative := cutSign(strings.ToLower(strings.Trim(text, spaces)))
	figures, exponent := "0123456789", "e"
	if strings.HasPrefix(digits, "0x") {
		figures, exponent = "0123456789abcdef", "p"
		if !strings.Contains(digits, "p") {
			digits += "p0"
		}
	}
	digits, ok := dropUnderscores(digits, figures)
	mantissa, _, _ := strings.Cut(digits, exponent)
	if ok && strings.Trim(mantissa, figures+".x") == "" && !strings.HasSuffix(mantissa, ".") {
		// Out of range is infinite in Ruby, which is what ParseFloat returns with its error.
		if f, err := strconv.ParseFloat(digits, 64); err == nil || f != 0 {
			if negative {
				f = -f
			}
			return f, nil
		}
	}
	return 0, fmt.Errorf("invalid value for Float(): %s", Inspect(text))
}

func cutSign(text string) (rest string, negative bool) {
	if rest, ok := strings.CutPrefix(text, "-"); ok {
		return rest, true
	}
	return strings.TrimPrefix(text, "+"), false
}

// dropUnderscores reports whether each underscore stood between two figures.
func dropUnderscores(text, figures string) (string, bool) {
	for i := range len(text) {
		if text[i] == '_' && (i == 0 || i == len(text)-1 ||
			strings.IndexByte(figures, text[i-1]) < 0 || strings.IndexByte(figures, text[i+1]) < 0) {
			return "", false
		}
	}
	return strings.ReplaceAll(text, "_", ""), true
}
