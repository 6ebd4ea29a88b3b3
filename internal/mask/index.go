package mask

import (
	"slices"
	"strings"
)

// block is the unit by which a piece of a secret is found. Any piece of twice that length holds a whole one.
const block = 8

// index finds many strings in one pass over a text.
type index struct {
	forms   map[string]bool
	lengths map[string][]int   // of the forms, by their first MinLength bytes
	blocks  map[string][]place // each block of each line, and the line's last bytes
	starts  sieve              // of the keys of lengths
}

// sieve has a bit for the first two bytes of each of some texts. It spares most places in a text a look into a map.
type sieve [16]uint64

func sieveBit(text string) (word int, bit uint64) {
	n := (int(text[0])*37 + int(text[1])) % (len(sieve{}) * 64)
	return n / 64, 1 << (n % 64)
}

func (s *sieve) add(text string) {
	word, bit := sieveBit(text)
	s[word] |= bit
}

func (s *sieve) mayStart(text string) bool {
	word, bit := sieveBit(text)
	return s[word]&bit != 0
}

// place is where a block lies in a line of a secret.
type place struct {
	line string
	at   int
}

func (x *index) add(form string) {
	if len(strings.TrimSpace(form)) < MinLength || x.forms[form] {
		return
	}
	if x.forms == nil {
		x.forms, x.lengths, x.blocks = map[string]bool{}, map[string][]int{}, map[string][]place{}
	}
	x.forms[form] = true
	start := form[:MinLength]
	x.starts.add(start)
	if !slices.Contains(x.lengths[start], len(form)) {
		x.lengths[start] = append(x.lengths[start], len(form))
	}
}

// addParts makes pieces of a line findable. A block that many lines share says little: those are found by their others.
func (x *index) addParts(line string) {
	const mostShared = 8
	if !x.forms[line] || len(line) <= block {
		return
	}
	for at := 0; at < len(line); at += block {
		p := place{line, min(at, len(line)-block)}
		key := line[p.at : p.at+block]
		if len(x.blocks[key]) < mostShared && !slices.Contains(x.blocks[key], p) {
			x.blocks[key] = append(x.blocks[key], p)
		}
	}
}

func (x *index) whole(text string) (spans []span) {
	for at := 0; at+MinLength <= len(text); at++ {
		if !x.starts.mayStart(text[at:]) {
			continue
		}
		for _, length := range x.lengths[text[at:at+MinLength]] {
			if at+length <= len(text) && x.forms[text[at:at+length]] {
				spans = append(spans, span{at, at + length})
			}
		}
	}
	return spans
}

// pieces finds, in searched, what was cut from a line. It gives spans of shown, which is what the reader sees.
func (x *index) pieces(searched, shown string, inShown func(span) span) (spans []span) {
	for at := 0; at+block <= len(searched); at++ {
		next := at
		for _, p := range x.blocks[searched[at:at+block]] {
			found, start := p.extend(searched, at)
			next = max(next, found.to-block) // the blocks up to there would find the same again
			if sp := inShown(found); wasCut(shown, sp, start) {
				spans = append(spans, sp)
			}
		}
		at = next
	}
	return spans
}

// extend grows the match of a block in both directions. It also says whether that reaches the start of the line.
func (p place) extend(text string, at int) (found span, start bool) {
	back, forward := 0, block
	for back < min(at, p.at) && text[at-back-1] == p.line[p.at-back-1] {
		back++
	}
	for at+forward < len(text) && p.at+forward < len(p.line) && text[at+forward] == p.line[p.at+forward] {
		forward++
	}
	return span{at - back, at + forward}, back == p.at
}

// wasCut tells a piece of a secret from text that merely shares some words with it, such as a host's name or a path.
// A piece lies beside an ellipsis, or is a long start that ends with its quotes or its line, or fills a pair of quotes.
func wasCut(text string, sp span, start bool) bool {
	const longStart, longMiddle = 12, 2 * block
	before, piece, after := text[:sp.from], text[sp.from:sp.to], text[sp.to:]
	for _, ellipsis := range []string{"…", "..."} {
		if strings.HasSuffix(before, ellipsis) || strings.HasPrefix(after, ellipsis) {
			return true
		}
	}
	const quotes = "'\"`"
	// A quote of the secret's own may have been taken for the one that opens or closes.
	opened := before != "" && strings.ContainsAny(before[len(before)-1:], quotes) || strings.ContainsAny(piece[:1], quotes)
	closed := after != "" && strings.ContainsAny(after[:1], quotes+`\`) || strings.ContainsAny(piece[len(piece)-1:], quotes)
	endsLine := after == "" || after[0] == '\n' || after[0] == '\r'
	if start && len(piece) >= longStart && (closed || endsLine) {
		return true
	}
	return opened && closed && len(piece) >= longMiddle && !strings.HasPrefix(strings.TrimLeft(piece, quotes), "/")
}
