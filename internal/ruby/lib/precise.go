package lib

import (
	"math"
	"math/big"
)

// Ruby takes its logarithms, powers and angles from the C library, whose results are nearly always the nearest
// Float to the true one. Go's are often one digit off, so these work with far more bits and round once.

const workingBits = 128

func wide(x float64, bits uint) *big.Float { return big.NewFloat(x).SetPrec(bits) }

func nearest(x *big.Float) float64 {
	f, _ := x.Float64()
	return f
}

// series adds terms until they no longer count. next turns term n-1 into term n.
func series(first *big.Float, next func(term *big.Float, n float64)) *big.Float {
	sum, term := new(big.Float).Copy(first), new(big.Float).Copy(first)
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(sum.Prec()); n++ {
		next(term, n)
		sum.Add(sum, term)
	}
	return sum
}

// oddPowers is x + s·x³/3 + x⁵/5 + s·x⁷/7 and so on: the arc tangent for a sign of -1, the hyperbolic one for 1.
func oddPowers(x *big.Float, sign float64) *big.Float {
	square := new(big.Float).Mul(x, x)
	return series(x, func(term *big.Float, n float64) {
		term.Mul(term, square).Mul(term, big.NewFloat(sign*(2*n-1))).Quo(term, big.NewFloat(2*n+1))
	})
}

// wideLog needs a finite x above zero.
func wideLog(x float64) *big.Float {
	nearOne := func(m float64) *big.Float {
		above, below := wide(m, workingBits), wide(m, workingBits)
		ratio := below.Sub(below, big.NewFloat(1)).Quo(below, above.Add(above, big.NewFloat(1)))
		return ratio.Mul(oddPowers(ratio, 1), big.NewFloat(2))
	}
	mantissa, exponent := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, exponent = 2*mantissa, exponent-1
	}
	sum := nearOne(2)
	return sum.Mul(sum, big.NewFloat(float64(exponent))).Add(sum, nearOne(mantissa))
}

func wideExp(x *big.Float) *big.Float {
	const halvings = 16
	small := new(big.Float).SetMantExp(x, -halvings)
	result := series(wide(1, workingBits), func(term *big.Float, n float64) { term.Mul(term, small).Quo(term, big.NewFloat(n)) })
	for range halvings {
		result.Mul(result, result)
	}
	return result
}

// wideAtan halves the angle until the series is short.
func wideAtan(x *big.Float) *big.Float {
	const halvings = 4
	x = new(big.Float).Copy(x)
	for range halvings {
		side := new(big.Float).Mul(x, x)
		side.Sqrt(side.Add(side, big.NewFloat(1)))
		x.Quo(x, side.Add(side, big.NewFloat(1)))
	}
	return x.SetMantExp(oddPowers(x, -1), halvings)
}

func widePi(bits uint) *big.Float {
	quarter := wideAtan(wide(1, bits))
	return quarter.SetMantExp(quarter, 2)
}

// wideAngle is atan2 for a y that is not zero.
func wideAngle(y, x *big.Float) float64 {
	if x.Sign() == 0 {
		return math.Copysign(math.Pi/2, nearest(y))
	}
	angle := wideAtan(new(big.Float).Quo(y, x))
	if x.Sign() < 0 {
		turn := widePi(workingBits)
		angle.Add(angle, turn.Mul(turn, big.NewFloat(float64(y.Sign()))))
	}
	return nearest(angle)
}

func wideSineAndCosine(x float64) (sine, cosine *big.Float) {
	_, exponent := math.Frexp(x)
	bits := uint(2*workingBits + max(exponent, 0)) // taking off the whole turns loses as many bits as x has before its point
	angle, turn := wide(x, bits), widePi(bits)
	turn.SetMantExp(turn, 1)
	turns, _ := new(big.Float).Quo(angle, turn).Int(nil)
	angle.Sub(angle, turn.Mul(turn, new(big.Float).SetInt(turns))).SetPrec(2 * workingBits)
	square := new(big.Float).Mul(angle, angle)
	sum := func(first *big.Float, offset float64) *big.Float {
		return series(first, func(term *big.Float, n float64) { term.Mul(term, square).Quo(term, big.NewFloat(-2*n*(2*n+offset))) })
	}
	return sum(angle, 1), sum(wide(1, 2*workingBits), -1)
}

// otherSide is the square root of 1 - x².
func otherSide(x float64) *big.Float {
	side := wide(x, workingBits)
	return side.Sqrt(side.Sub(big.NewFloat(1), side.Mul(side, side)))
}

// refined corrects a function of Go's, which is already right at zero, at the infinities and outside its domain.
func refined(rough, precise func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		y := rough(x)
		if x == 0 || y == 0 || !finite(x) || !finite(y) {
			return y
		}
		return precise(x)
	}
}

func preciseLog(x float64) float64 {
	return refined(math.Log, func(x float64) float64 { return nearest(wideLog(x)) })(x)
}

func preciseLog2(x float64) float64 {
	return refined(math.Log2, func(x float64) float64 { return nearest(new(big.Float).Quo(wideLog(x), wideLog(2))) })(x)
}

// decimalLog rounds where the C library does: it takes the power of two and the rest apart, in Floats.
func decimalLog(x float64) float64 {
	mantissa, exponent := math.Frexp(x)
	if exponent > 0 {
		mantissa, exponent = 2*mantissa, exponent-1
	}
	const log2High = 0x1.34413509f6p-2 // with few enough bits that its multiples are exact
	const log2Low = math.Ln2/math.Ln10 - log2High
	twos := float64(exponent)
	return float64(twos*log2Low) + float64(math.Log10E*preciseLog(mantissa)) + float64(twos*log2High)
}

func preciseFunctions() map[string]func(float64) float64 {
	return map[string]func(float64) float64{
		"sqrt":  func(x float64) float64 { return math.Abs(math.Sqrt(x)) }, // the root of -0.0 has no sign
		"log10": refined(math.Log10, decimalLog),
		"log2":  preciseLog2,
		"exp":   refined(math.Exp, preciseExp),
		"sinh":  sinh,
		"cosh":  cosh,
		"tanh":  tanh,
		"erf":   refined(math.Erf, erf),
		"cbrt":  refined(math.Cbrt, cbrt),
		"gamma": refined(math.Gamma, func(x float64) float64 { return nearest(wideGamma(x)) }),
		"atan":  refined(math.Atan, func(x float64) float64 { return nearest(wideAtan(wide(x, workingBits))) }),
		"asin":  refined(math.Asin, func(x float64) float64 { return wideAngle(wide(x, workingBits), otherSide(x)) }),
		"acos": refined(math.Acos, func(x float64) float64 {
			if x == -1 {
				return math.Pi
			}
			return wideAngle(otherSide(x), wide(x, workingBits))
		}),
		"sin": refined(math.Sin, func(x float64) float64 {
			sine, _ := wideSineAndCosine(x)
			return nearest(sine)
		}),
		"cos": refined(math.Cos, func(x float64) float64 {
			_, cosine := wideSineAndCosine(x)
			return nearest(cosine)
		}),
		"tan": refined(math.Tan, func(x float64) float64 { return nearest(new(big.Float).Quo(wideSineAndCosine(x))) }),
	}
}

func preciseAtan2(y, x float64) float64 {
	if y == 0 || !finite(y) || !finite(x) {
		return math.Atan2(y, x)
	}
	return wideAngle(wide(y, workingBits), wide(x, workingBits))
}

func preciseHypot(x, y float64) float64 {
	if !finite(x) || !finite(y) {
		return math.Hypot(x, y)
	}
	a, b := wide(x, workingBits), wide(y, workingBits)
	return nearest(a.Sqrt(a.Add(a.Mul(a, a), b.Mul(b, b))))
}
