package policy

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/pullet/internal/release"
)

func TestAShareIsExactAndSteady(t *testing.T) {
	p, err := Parse("pullet.yaml", []byte("rollout: {waves: [{hosts: 'web*', percent: 1%}, {percent: 10}]}"))
	if err != nil {
		t.Fatal(err)
	}
	var members []Member
	var before []int
	for i := range 100 {
		members = append(members, Member{fmt.Sprint([]string{"web", "db"}[i%2], i), "production"})
		waves := p.Rollout.Assign(members, nil)
		counts, moved := map[int]int{}, 0
		for j, wave := range waves {
			counts[wave]++
			if j < len(before) && before[j] != wave {
				moved++
			}
		}
		if counts[0] != 1 || counts[1] != min(i, (i+10)/10) || moved > 2 || members[slices.Index(waves, 0)].Name[0] != 'w' {
			t.Fatalf("of %d hosts, the waves have %v, and %d moved", i+1, counts, moved)
		}
		before = waves
	}
}

func TestTerms(t *testing.T) {
	p, err := Parse("pullet.yaml", []byte("rollout: {branches: [production], health: all, rollback: true, waves: [{hosts: a, soak: 10m, health: own}]}"))
	if err != nil {
		t.Fatal(err)
	}
	for wave, want := range []release.Terms{
		{Active: true, Gates: true, Soak: 10 * time.Minute, Health: "own", Grace: time.Minute, Rollback: true},
		{Active: true, Soak: 10 * time.Second, Health: "all", Grace: 10 * time.Second, Rollback: true},
	} {
		if got := p.Rollout.Terms(wave, "production"); got != want || p.Rollout.Terms(wave, "feature").Active {
			t.Errorf("wave %d: %+v", wave, got)
		}
	}
}
