package drift

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/puppet/catalog"
)

// judgeTaken notes, for each place of a partial run, whether it had to be mended.
func (w *Watcher) judgeTaken(now time.Time) {
	wasMended := func(p *place) bool {
		return slices.ContainsFunc(p.resources, func(ref catalog.Ref) bool { return w.changed[ref].inProperty })
	}
	// A purge mends by way of resources that no place knows of yet.
	onlyStrays := len(w.changed) > 0 && !slices.ContainsFunc(w.taken, wasMended)
	for _, p := range w.taken {
		if !wasMended(p) && !onlyStrays {
			p.pace = p.afterFruitlessCheck(now)
			continue
		}
		p.pace = p.afterMend(now)
		if p.inFight() {
			w.fights[p] = true
		}
	}
	w.reportFights()
}

func (w *Watcher) endFights(now time.Time) {
	for p := range w.fights {
		if !now.Before(p.forgivenAt()) {
			delete(w.fights, p)
			w.reportFights()
		}
	}
}

func (w *Watcher) reportFights() {
	const mostNamed = 5
	if len(w.fights) == 0 {
		w.hooks.Trouble(Fight, nil)
		return
	}
	var names []string
	for p := range w.fights {
		name := p.String()
		if len(p.resources) == 1 && p.resources[0].Title != name {
			name += " (" + p.resources[0].String() + ")"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	if more := len(names) - mostNamed; more > 0 {
		names = append(names[:mostNamed], fmt.Sprintf("%d more", more))
	}
	w.hooks.Trouble(Fight, fmt.Errorf("something keeps changing %s back; watch is backing off from that fight", strings.Join(names, ", ")))
}
