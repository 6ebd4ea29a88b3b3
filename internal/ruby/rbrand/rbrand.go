// Package rbrand gives the same numbers as Ruby's seeded Random, a Mersenne Twister (MT19937).
// It is for reproducing Ruby's choices, never for secrets.
package rbrand

import (
	"encoding/binary"
	"math/big"
	"math/bits"
)

const (
	words  = 624
	offset = 397
)

// Random is one stream of numbers.
type Random struct {
	state [words]uint32
	next  int
}

// New is Random.new(seed). The sign of the seed is ignored.
func New(seed *big.Int) *Random {
	digits := seed.FillBytes(make([]byte, max(1, (seed.BitLen()+31)/32)*4))
	key := make([]uint32, len(digits)/4)
	for i := range key {
		key[i] = binary.BigEndian.Uint32(digits[len(digits)-4*(i+1):])
	}
	r := &Random{next: words}
	if len(key) == 1 {
		r.fill(key[0])
		return r
	}
	// Ruby marks the length of a long seed with a leading 1, and so drops one that it finds.
	if key[len(key)-1] == 1 {
		key = key[:len(key)-1]
	}
	r.fill(19650218)
	r.stir(key)
	return r
}

func (r *Random) fill(seed uint32) {
	for i := range r.state {
		r.state[i] = seed
		seed = 1812433253*(seed^seed>>30) + uint32(i+1)
	}
}

func (r *Random) stir(key []uint32) {
	s, i := &r.state, 1
	mix := func(multiplier, addend uint32) {
		s[i] = (s[i] ^ (s[i-1]^s[i-1]>>30)*multiplier) + addend
		i++
		if i == words {
			s[0], i = s[words-1], 1
		}
	}
	for k := range max(words, len(key)) {
		j := k % len(key)
		mix(1664525, key[j]+uint32(j))
	}
	for range words - 1 {
		mix(1566083941, -uint32(i))
	}
	s[0] = 1 << 31
}

// Uint32 returns the next 32 bits.
func (r *Random) Uint32() uint32 {
	if r.next == words {
		for i := range r.state {
			y := r.state[i]&(1<<31) | r.state[(i+1)%words]&(1<<31-1)
			r.state[i] = r.state[(i+offset)%words] ^ y>>1 ^ (y&1)*0x9908b0df
		}
		r.next = 0
	}
	y := r.state[r.next]
	r.next++
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Float64 is Random#rand with no argument.
func (r *Random) Float64() float64 {
	high, low := r.Uint32()>>5, r.Uint32()>>6
	return (float64(high)*(1<<26) + float64(low)) / (1 << 53)
}

// Intn is Random#rand(n), for n above zero.
func (r *Random) Intn(n int64) int64 {
	limit := uint64(n - 1)
	mask := uint64(1)<<bits.Len64(limit) - 1
	for limit > 0 {
		var v uint64
		if mask>>32 != 0 {
			// Ruby gives up on a draw as soon as its high half is too large.
			v = uint64(r.Uint32()) << 32 & mask
			if v > limit {
				continue
			}
		}
		v = (v | uint64(r.Uint32())) & mask
		if v <= limit {
			return int64(v)
		}
	}
	return 0
}

// Bytes is Random#bytes.
func (r *Random) Bytes(n int) []byte {
	b := make([]byte, 0, n+3)
	for len(b) < n {
		b = binary.LittleEndian.AppendUint32(b, r.Uint32())
	}
	return b[:n]
}
