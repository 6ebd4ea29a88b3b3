package lib

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbrand"
)

var (
	randomClass  = class("Random", ruby.ObjectClass)
	secureRandom = module("SecureRandom")
)

func init() {
	randomClass.Define(defineRandom)
	secureRandom.Define(defineSecureRandom)
	ruby.ArrayClass.Define(defineShuffling)
	ruby.Kernel.Define(func(t *table) {
		t.Function("srand", 0, 1, reseed)
		t.Function("rand", 0, 1, func(c *call) value {
			limit := c.Arg(0)
			if _, ok := limit.(*ruby.Range); !ok && ruby.Truthy(limit) {
				limit = c.Send(toInteger(c.Interp, limit), "abs")
			}
			if !ruby.Truthy(limit) || limit == ruby.Int(0) {
				return ruby.Float(shared(c.Interp).use(c.Interp).Float64())
			}
			return draw(c.Interp, shared(c.Interp).use(c.Interp), limit)
		})
	})
	ruby.Export(randomClass, secureRandom)
	ruby.Provide("securerandom random/formatter")
}

// A generatorState is a Random. One that nobody seeded makes a compile unrepeatable, and says so when it is used.
type generatorState struct {
	seed   value
	chosen bool
	source *rbrand.Random
}

func shared(in *interp) *generatorState { return ruby.Local[generatorState](in) }

func newStream(in *interp, seed value) generatorState {
	if seed == nil {
		return generatorState{}
	}
	return generatorState{seed: toInteger(in, seed), chosen: true}
}

func (s *generatorState) seedValue() value {
	if s.seed == nil {
		s.seed = ruby.NewInteger(new(big.Int).SetBytes(entropy{}.Bytes(16)))
	}
	return s.seed
}

func (s *generatorState) use(in *interp) *rbrand.Random {
	if !s.chosen {
		in.Note(ruby.Chance, "")
	}
	if s.source == nil {
		s.source = rbrand.New(bigOf(s.seedValue()))
	}
	return s.source
}

func reseed(c *call) value {
	s := shared(c.Interp)
	previous := s.seedValue()
	*s = newStream(c.Interp, c.Arg(0))
	return previous
}

// bitSource is a Mersenne Twister or the system's entropy.
type bitSource interface {
	Uint32() uint32
	Bytes(n int) []byte
}

type entropy struct{}

func (entropy) Bytes(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

func (e entropy) Uint32() uint32 { return uint32(new(big.Int).SetBytes(e.Bytes(4)).Uint64()) }

// upTo draws an Integer from 0 to limit as Ruby does: 32 bits at a time from the top, starting again on overshoot.
func upTo(source bitSource, limit *big.Int) *big.Int {
	n, top := new(big.Int), new(big.Int)
	for width := limit.BitLen(); width > 0; {
		take := (width-1)%32 + 1
		width -= take
		n.Lsh(n, uint(take)).Or(n, big.NewInt(int64(source.Uint32())&(1<<take-1)))
		if n.Cmp(top.Rsh(limit, uint(width))) > 0 {
			n, width = new(big.Int), limit.BitLen()
		}
	}
	return n
}

func below(source bitSource, n int) int {
	return int(upTo(source, big.NewInt(int64(max(n-1, 0)))).Int64())
}

func fraction(source bitSource) float64 {
	high, low := source.Uint32()>>5, source.Uint32()>>6
	return (float64(high)*(1<<26) + float64(low)) / (1 << 53)
}

// draw picks a number below a limit or within a Range. It returns nil if there is none.
func draw(in *interp, source bitSource, limit value) value {
	r, ok := limit.(*ruby.Range)
	if !ok {
		r = &ruby.Range{Begin: ruby.Int(0), End: limit, Exclusive: true}
	}
	if !isNumber(r.Begin) || !isNumber(r.End) || isEmptyRange(in, r) {
		return nil
	}
	if isInteger(r.Begin) && isInteger(r.End) {
		return add(r.Begin, ruby.NewInteger(upTo(source, bigOf(add(in.Send(r, "size"), ruby.Int(-1))))))
	}
	var unit float64
	if r.Exclusive {
		unit = fraction(source)
	} else { // 64 bits scaled onto the closed interval
		n := big.NewInt(int64(source.Uint32()))
		n.Lsh(n, 32).Or(n, big.NewInt(int64(source.Uint32()))).Mul(n, big.NewInt(1<<53|1))
		unit = float64(n.Rsh(n, 64).Int64()) / (1 << 53)
	}
	begin := toFloat(in, r.Begin)
	return ruby.Float(float64(unit*(toFloat(in, r.End)-begin)) + begin)
}

// sourceOf returns the bits of a Random, of the class Random or of SecureRandom.
func sourceOf(in *interp, v value) bitSource {
	if s, ok := dataOf[*generatorState](v); ok {
		return s.use(in)
	}
	switch v {
	case nil, randomClass:
		return shared(in).use(in)
	case secureRandom:
		in.Note(ruby.Chance, "")
	default:
		in.Refuse("a random number generator of the class %s", ruby.ClassOf(v).Name)
	}
	return entropy{}
}

func randomBytes(c *call) []byte {
	n := 16
	if c.Arg(0) != nil {
		n = count(c, 0, "negative string size (or size too big)")
	}
	c.Grow(n)
	return sourceOf(c.Interp, c.Self).Bytes(n)
}

func randomNumber(c *call) value {
	source := sourceOf(c.Interp, c.Self)
	if len(c.Args) > 0 {
		if n := draw(c.Interp, source, c.Args[0]); n != nil {
			return n
		}
		if c.Name == "rand" {
			c.Raise(ruby.ArgumentError, "invalid argument - %s", c.ToS(c.Args[0]))
		}
	}
	return ruby.Float(fraction(source))
}

func defineRandom(t *table) {
	bytes := func(c *call) value {
		c.Int(0) // only SecureRandom has a default
		return Binary(string(randomBytes(c)))
	}
	t.Private("initialize", 0, 1, func(c *call) value {
		s := newStream(c.Interp, c.Arg(0))
		return setState(c, &s)
	})
	t.Def("seed", 0, 0, func(c *call) value {
		state[*generatorState](c).use(c.Interp)
		return state[*generatorState](c).seed
	})
	t.Def("==", 1, 1, func(c *call) value { return c.Refuse("comparing generators of random numbers") })
	t.Def("rand random_number", 0, 1, randomNumber)
	t.Def("bytes", 1, 1, bytes)
	t.Static("rand random_number", 0, 1, randomNumber)
	t.Static("bytes", 1, 1, bytes)
	t.Static("srand", 0, 1, reseed)
	t.Static("new_seed", 0, 0, func(c *call) value {
		c.Note(ruby.Chance, "")
		return new(generatorState).seedValue()
	})
	t.Static("urandom", 1, 1, func(c *call) value { return c.Forward(secureRandom, "bytes", 0) })
}

func defineSecureRandom(t *table) {
	t.Static("rand random_number", 0, 1, randomNumber)
	t.Static("bytes random_bytes", 0, 1, func(c *call) value { return Binary(string(randomBytes(c))) })
	t.Static("hex", 0, 1, func(c *call) value { return str(hex.EncodeToString(randomBytes(c))) })
	t.Static("base64", 0, 1, func(c *call) value { return str(base64.StdEncoding.EncodeToString(randomBytes(c))) })
	t.Static("urlsafe_base64", 0, 2, func(c *call) value { return str(urlBase64(ruby.Truthy(c.Arg(1))).EncodeToString(randomBytes(c))) })
	t.Static("uuid uuid_v4", 0, 0, func(c *call) value {
		b := randomBytes(c)
		b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
		return str(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
	})
	t.Static("alphanumeric", 0, 1, func(c *call) value {
		b := randomBytes(c)
		for i := range b {
			b[i] = base64Alphabet[below(entropy{}, 62)]
		}
		return str(string(b))
	})
}

func defineShuffling(t *table) {
	t.Def("shuffle", 0, 1, func(c *call) value {
		source, all := sourceOf(c.Interp, c.Named(0, "random").Option("random")), slices.Clone(items(c))
		for i := len(all); i > 1; i-- {
			j := below(source, i)
			all[i-1], all[j] = all[j], all[i-1]
		}
		return list(all...)
	})
	t.Def("sample", 0, 2, func(c *call) value {
		source, all := sourceOf(c.Interp, c.Named(1, "random").Option("random")), slices.Clone(items(c))
		if len(c.Args) == 0 {
			return at(all, below(source, len(all)))
		}
		n, picked := min(count(c, 0, "negative sample number"), len(all)), list()
		for i := range n {
			// Ruby closes the gap after each of up to ten picks, and for more it swaps.
			if j := below(source, len(items(c))-i); n <= 10 {
				picked.Items = append(picked.Items, all[j])
				all = slices.Delete(all, j, j+1)
			} else {
				picked.Items = append(picked.Items, all[i+j])
				all[i+j] = all[i]
			}
		}
		return picked
	})
}
