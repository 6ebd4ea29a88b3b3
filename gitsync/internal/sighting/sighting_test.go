package sighting

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"
)

func TestWhichSightingsAreUsable(t *testing.T) {
	now := time.Now()
	at := func(relay string, age, poll time.Duration, tip string) *Sighting {
		return &Sighting{Relay: relay, Time: now.Add(-age), Poll: poll, Heads: map[string]string{"production": tip}}
	}
	const minute, hour = time.Minute, time.Hour
	for name, c := range map[string]struct {
		all  []*Sighting
		want string
	}{
		"newest first":                {[]*Sighting{at("a", 2*minute, minute, "1"), at("b", minute, minute, "1")}, "ba"},
		"lapsed after three polls":    {[]*Sighting{at("a", 4*minute, minute, "1")}, ""},
		"overtaken":                   {[]*Sighting{at("a", 2*minute, minute, "1"), at("b", minute, minute, "2")}, "b"},
		"overtaken by a lapsed one":   {[]*Sighting{at("a", hour, hour, "1"), at("b", 10*minute, minute, "2")}, ""},
		"borne out by a lapsed one":   {[]*Sighting{at("a", hour, hour, "1"), at("b", 10*minute, minute, "1")}, "a"},
		"a wrong clock bars no other": {[]*Sighting{at("a", minute, minute, "1"), at("b", -hour, minute, "2")}, "a"},
	} {
		got := ""
		for _, s := range Usable(c.all, now) {
			got += s.Relay
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// firstFormat must be read by every later release.
const firstFormat = "1f8b08000000000000039d903d0ec2300c85eff2e620a5050ae41c4c2006b70d6aa4fc292d3054bd3b4e411523607bb12d7fcff688bb4ebd091eaa10483a062834c10f2958080cc6692e94b2ac56b2e0384aa9e6387137066ba12ab99840a7a9eda146c414da5b33cc64d0978629ef6035f59a21e7117522df744cf8c009decf3933fcc215703c6fdf544ff355142337acf1399145b9de6cabddfe40355797afc091f957f3caff098facf9a25ca6ec4fa598389973010000"

func TestTheFirstFormatIsRead(t *testing.T) {
	body, _ := hex.DecodeString(firstFormat)
	s, err := Decode("relay", body)
	if err != nil {
		t.Fatal(err)
	}
	release := s.Find(Key{Branch: "production", Commit: strings.Repeat("a", 40)})
	if s.Repo != "control" || !s.IsFresh(time.Date(2026, 1, 1, 0, 3, 0, 0, time.UTC)) || release == nil || release.Modules[0].Follows[0] != "main" {
		t.Errorf("got %+v", s)
	}
}

func FuzzDecode(f *testing.F) {
	body, _ := hex.DecodeString(firstFormat)
	f.Add(body)
	f.Fuzz(func(t *testing.T, body []byte) {
		if s, err := Decode("relay", body); err == nil && s.Contradicts(s) && len(s.Releases) < 2 {
			t.Errorf("%+v contradicts itself", s)
		}
	})
}
