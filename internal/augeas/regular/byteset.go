package regular

import "math/bits"

// byteSet is a set of bytes. Augeas works in the C locale, so an accented letter is simply several bytes.
type byteSet [4]uint64

func (s *byteSet) add(b byte)      { s[b>>6] |= 1 << (b & 63) }
func (s *byteSet) remove(b byte)   { s[b>>6] &^= 1 << (b & 63) }
func (s *byteSet) has(b byte) bool { return s[b>>6]&(1<<(b&63)) != 0 }

func (s *byteSet) addRange(low, high byte) {
	for b := int(low); b <= int(high); b++ {
		s.add(byte(b))
	}
}

func (s byteSet) union(t byteSet) byteSet {
	return byteSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

func (s byteSet) intersection(t byteSet) byteSet {
	return byteSet{s[0] & t[0], s[1] & t[1], s[2] & t[2], s[3] & t[3]}
}

func (s byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// lowest returns the smallest member, if there is any.
func (s byteSet) lowest() (byte, bool) {
	for i, word := range s {
		if word != 0 {
			return byte(i*64 + bits.TrailingZeros64(word)), true
		}
	}
	return 0, false
}

// bothCases adds the other case of each letter.
func (s byteSet) bothCases() byteSet {
	for lower := byte('a'); lower <= 'z'; lower++ {
		upper := lower - 'a' + 'A'
		if s.has(lower) || s.has(upper) {
			s.add(lower)
			s.add(upper)
		}
	}
	return s
}
