package lib

import (
	"math"
	"math/big"
)

// The C library builds the hyperbolic functions of Floats, and so misses the nearest result about once in four.
// These use the same identities on the same intervals, to round where it does.

// oneSided is the size of x from which e to the -x no longer counts beside e to the x.
const oneSided = 22

func preciseExp(x float64) float64 { return nearest(wideExp(wide(x, workingBits))) }

// halfExp is half of e to the x, which may be a Float even if the whole is not.
func halfExp(x float64) float64 {
	if x > 1000 {
		return math.Inf(1)
	}
	if whole := preciseExp(x); finite(whole) {
		return whole / 2
	}
	root := preciseExp(x / 2)
	return root / 2 * root
}

func sinh(x float64) float64 {
	size := math.Abs(x)
	switch t := math.Expm1(size); {
	case size < 0x1p-28 || !finite(x):
		return x
	case size < 1:
		return math.Copysign((2*t-t*t/(t+1))/2, x)
	case size < oneSided:
		return math.Copysign((t+t/(t+1))/2, x)
	}
	return math.Copysign(halfExp(size), x)
}

func cosh(x float64) float64 {
	switch size := math.Abs(x); {
	case !finite(x):
		return size
	case size < math.Ln2/2:
		t := math.Expm1(size)
		return 1 + t*t/(2*(1+t))
	case size < oneSided:
		power := preciseExp(size)
		return power/2 + 0.5/power
	default:
		return halfExp(size)
	}
}

func tanh(x float64) float64 {
	size := math.Abs(x)
	if size < 1 {
		t := math.Expm1(-2 * size)
		return math.Copysign(t/(t+2), x)
	}
	return math.Copysign(1-2/(math.Expm1(2*size)+2), x)
}

func erf(x float64) float64 {
	if math.Abs(x) > 6 { // nearer to 1 than to any other Float
		return math.Copysign(1, x)
	}
	return nearest(wideErf(x))
}

// cbrt ends with a step of Newton's method in Floats, as Ruby's does.
func cbrt(x float64) float64 {
	root := nearest(wideCbrt(x))
	return (2*root + x/root/root) / 3
}

// wideErf sums a series whose terms all have the sign of x.
func wideErf(x float64) *big.Float {
	first := wide(x, workingBits)
	square := new(big.Float).Mul(first, first)
	sum := series(first, func(term *big.Float, n float64) { term.Mul(term, square).Quo(term, big.NewFloat(n+0.5)) })
	rootOfPi := new(big.Float).Sqrt(widePi(workingBits))
	return sum.Mul(sum, big.NewFloat(2)).Quo(sum, rootOfPi).Quo(sum, wideExp(square))
}

// wideGamma steps to an argument between 1 and 2, and sums Euler's integral there up to an end past which nothing counts.
func wideGamma(x float64) *big.Float {
	const end = 100
	z, one, steps := wide(x, workingBits), big.NewFloat(1), wide(1, workingBits)
	for z.Cmp(one) < 0 {
		steps.Quo(steps, z)
		z.Add(z, one)
	}
	for z.Cmp(big.NewFloat(2)) >= 0 {
		steps.Mul(steps, z.Sub(z, one))
	}
	if z.Cmp(one) == 0 {
		return steps
	}
	sum := series(new(big.Float).Quo(one, z), func(term *big.Float, n float64) {
		term.Mul(term, big.NewFloat(end)).Quo(term, new(big.Float).Add(z, big.NewFloat(n)))
	})
	exponent := wideLog(end)
	exponent.Mul(exponent, z).Sub(exponent, big.NewFloat(end))
	return sum.Mul(sum, wideExp(exponent)).Mul(sum, steps)
}

func wideCbrt(x float64) *big.Float {
	third := wideLog(math.Abs(x))
	root := wideExp(third.Quo(third, big.NewFloat(3)))
	return root.Mul(root, big.NewFloat(math.Copysign(1, x)))
}
