package drift

import "time"

const (
	// A place is looked at once it has been quiet for a moment, since saving a file takes several steps.
	quietTime     = 100 * time.Millisecond
	longestSettle = 600 * time.Millisecond // for one that is never quiet
	longestWrite  = 5 * time.Second        // for a new file that its writer does not close

	// A place that is mended this often, with no long peace between, is being fought over.
	// Each further mend is put off twice as long as the one before.
	mendsInAFight = 5
	peace         = 5 * time.Minute
	firstBackOff  = 5 * time.Second
	mostDoublings = 10

	// A place that keeps changing in ways that need no mending, as a log does, is looked at less often.
	checksWhenNoisy = 10
	noiseMemory     = time.Minute
	noisyGap        = 5 * time.Second
)

// writing is what an event says of a writer.
type writing uint8

const (
	unknown writing = iota
	begun           // a file was made, or an editor moved one aside, and more is to come
	ended
)

// pace decides when a place is looked at. Its methods are pure.
type pace struct {
	first, last time.Time // of the events since it was last settled
	opened      time.Time // when a write began that has not ended

	notBefore time.Time
	mends     int // since the last peace
	checks    int // in a row, that mended nothing
	checked   time.Time
	foughtTo  time.Time // the end of the last mend's back-off
}

func (p pace) afterEvent(how writing, now time.Time) pace {
	writeEnded := how == ended && !p.opened.IsZero()
	if p.first.IsZero() || writeEnded {
		p.first = now
	}
	p.last = now
	switch {
	case how == ended:
		p.opened = time.Time{}
	case how == begun && p.opened.IsZero():
		p.opened = now
	}
	return p
}

// dueAt is when a disturbed place is to be looked at. It also waits for quiet after lastNearby, the last event at any
// other, since one act may change several: a user cannot be put back without the group that went with it.
func (p pace) dueAt(lastNearby time.Time) time.Time {
	last := p.last
	if lastNearby.After(last) {
		last = lastNearby
	}
	due := earlier(last.Add(quietTime), p.first.Add(longestSettle))
	if !p.opened.IsZero() {
		due = p.opened.Add(longestWrite)
	}
	if due.Before(p.notBefore) {
		return p.notBefore
	}
	return due
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func (p pace) settled() pace {
	p.first, p.last, p.opened = time.Time{}, time.Time{}, time.Time{}
	return p
}

func (p pace) afterMend(now time.Time) pace {
	if !now.Before(p.forgivenAt()) {
		p.mends = 0
	}
	p.mends++
	p.checks = 0
	p.notBefore = now
	if p.inFight() {
		p.notBefore = now.Add(firstBackOff << min(p.mends-mendsInAFight, mostDoublings))
	}
	p.foughtTo = p.notBefore
	return p
}

func (p pace) afterFruitlessCheck(now time.Time) pace {
	if now.Sub(p.checked) > noiseMemory {
		p.checks = 0
	}
	p.checks++
	p.checked = now
	if p.checks >= checksWhenNoisy {
		p.notBefore = now.Add(noisyGap)
	}
	return p
}

func (p pace) inFight() bool { return p.mends >= mendsInAFight }

// forgivenAt is when the mends so far stop counting, if there is no other.
func (p pace) forgivenAt() time.Time { return p.foughtTo.Add(peace) }
