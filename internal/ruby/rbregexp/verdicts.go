package rbregexp

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
)

const (
	// oftenUsed is how many checks a pattern must have made before it is worth a table.
	oftenUsed = 32
	// longestRemembered leaves out subjects that are seldom checked twice, such as a file's content.
	longestRemembered = 256
)

// verdicts remembers whether a pattern matched its latest subjects. A compile holds the same
// few paths and names against the same types again and again, and so does the next one.
type verdicts struct {
	checks atomic.Uint32
	// A slot holds a keyed hash of a subject, which may be a secret, with the verdict as its lowest bit.
	slots atomic.Pointer[[256]atomic.Uint64]
}

var verdictSeed = sync.OnceValue(maphash.MakeSeed)

// of gives the verdict that is remembered for a text, or else that of match.
func (v *verdicts) of(text string, match func(string) (bool, error)) (bool, error) {
	slots := v.slots.Load()
	if slots == nil && v.checks.Add(1) == oftenUsed {
		v.slots.Store(new([256]atomic.Uint64))
	}
	if slots == nil || len(text) > longestRemembered {
		return match(text)
	}
	const matchedBit = 1
	key := maphash.String(verdictSeed(), text) &^ matchedBit
	slot := &slots[key>>56]
	if held := slot.Load(); held&^matchedBit == key {
		return held&matchedBit != 0, nil
	}
	matched, err := match(text)
	if err != nil {
		return false, err
	}
	if matched {
		key |= matchedBit
	}
	slot.Store(key)
	return matched, nil
}
