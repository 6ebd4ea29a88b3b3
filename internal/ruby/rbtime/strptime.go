package rbtime

import (
	"strconv"
	"strings"
	"time"
)

// Fields is what a format found in a text. What it did not find is as in 0000-01-01 00:00:00.
type Fields struct {
	Year, Month, Day     int
	Hour, Minute, Second int
	Nanosecond           int
	YearDay              int   // from %j, else 0
	Epoch                int64 // from %s or %Q
	HasYear, HasEpoch    bool
	Zone                 string // as written; see ZoneOffset
	Leftover             string // what the format did not reach
}

// Strptime is Date._strptime.
func Strptime(text, format string) (Fields, bool) {
	s := scanner{Fields: Fields{Month: 1, Day: 1, Leftover: text}, century: -1, half: -1}
	if !s.scan(format) {
		return Fields{}, false
	}
	if s.century >= 0 {
		s.Year += s.century * 100
	}
	if s.half >= 0 {
		s.Hour = s.Hour%12 + s.half*12
	}
	return s.Fields, true
}

type scanner struct {
	Fields
	century, half int
}

const (
	blanks  = " \t\n\v\f\r"
	figures = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func (s *scanner) scan(format string) bool {
	for format != "" {
		c := format[:1]
		format = format[1:]
		if strings.Contains(blanks, c) {
			s.run(blanks, len(s.Leftover))
			continue
		}
		d, size := scanDirective(format)
		if c != "%" || size == 0 {
			if !s.take(c) {
				return false
			}
			continue
		}
		format = format[size:]
		if !s.field(d.verb, startsWithNumber(format)) {
			return false
		}
	}
	return true
}

// startsWithNumber tells a field of free length that it must leave figures for the next.
func startsWithNumber(format string) bool {
	if rest, ok := strings.CutPrefix(format, "%"); ok {
		d, _ := scanDirective(rest)
		return strings.IndexByte("CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy", d.verb) >= 0
	}
	return format != "" && strings.Contains(figures, format[:1])
}

func (s *scanner) take(prefix string) (ok bool) {
	s.Leftover, ok = strings.CutPrefix(s.Leftover, prefix)
	return ok
}

// run takes up to limit characters of a set.
func (s *scanner) run(set string, limit int) string {
	n := min(limit, len(s.Leftover)-len(strings.TrimLeft(s.Leftover, set)))
	taken := s.Leftover[:n]
	s.Leftover = s.Leftover[n:]
	return taken
}

func (s *scanner) number(into *int, width, least, most int) bool {
	n, err := strconv.Atoi(s.run(figures, width))
	*into = n
	return err == nil && least <= n && n <= most
}

func (s *scanner) padded(into *int, least, most int) bool {
	if s.take(" ") {
		return s.number(into, 1, least, most)
	}
	return s.number(into, 2, least, most)
}

func (s *scanner) signed(width int) (int64, bool) {
	n, err := strconv.ParseInt(s.run("+-", 1)+s.run(figures, width), 10, 64)
	return n, err == nil
}

func (s *scanner) word(word string) bool {
	if len(s.Leftover) < len(word) || !strings.EqualFold(s.Leftover[:len(word)], word) {
		return false
	}
	s.Leftover = s.Leftover[len(word):]
	return true
}

func (s *scanner) name(into *int, first, last int, spell func(int) string) bool {
	for *into = first; *into <= last; *into++ {
		if full := spell(*into); s.word(full) || s.word(full[:3]) {
			return true
		}
	}
	return false
}

func (s *scanner) field(verb byte, tight bool) bool {
	width := func(usual int) int {
		if tight {
			return usual
		}
		return len(s.Leftover)
	}
	var unused int
	switch verb {
	case 'Y':
		n, ok := s.signed(width(4))
		s.Year, s.HasYear, s.century = int(n), true, -1
		return ok && -1e9 < n && n < 1e9
	case 'G':
		_, ok := s.signed(width(4))
		return ok
	case 'C':
		return s.number(&s.century, width(2), 0, 1e7)
	case 'y':
		ok := s.number(&s.Year, 2, 0, 99)
		s.HasYear = true
		if s.century < 0 {
			s.century = 20
			if s.Year >= 69 {
				s.century = 19
			}
		}
		return ok
	case 'm':
		return s.number(&s.Month, 2, 1, 12)
	case 'B', 'b', 'h':
		return s.name(&s.Month, 1, 12, func(i int) string { return time.Month(i).String() })
	case 'A', 'a':
		return s.name(&unused, 0, 6, func(i int) string { return time.Weekday(i).String() })
	case 'd', 'e':
		return s.padded(&s.Day, 1, 31)
	case 'j':
		return s.number(&s.YearDay, 3, 1, 366)
	case 'H', 'k':
		return s.padded(&s.Hour, 0, 24)
	case 'I', 'l':
		return s.padded(&s.Hour, 1, 12)
	case 'M':
		return s.number(&s.Minute, 2, 0, 59)
	case 'S':
		return s.number(&s.Second, 2, 0, 60)
	case 'L', 'N':
		usual := 9
		if verb == 'L' {
			usual = 3
		}
		digits := s.run(figures, width(usual))
		s.Nanosecond, _ = strconv.Atoi((digits + "000000000")[:9])
		return digits != ""
	case 'p', 'P':
		s.half = 0
		if s.word("am") || s.word("a.m.") {
			return true
		}
		s.half = 1
		return s.word("pm") || s.word("p.m.")
	case 's', 'Q':
		s.Epoch, s.HasEpoch = s.signed(19)
		if verb == 'Q' {
			t := time.UnixMilli(s.Epoch)
			s.Epoch, s.Nanosecond = t.Unix(), t.Nanosecond()
		}
		return s.HasEpoch
	case 'U', 'W', 'V':
		return s.padded(&unused, 0, 53)
	case 'g':
		return s.number(&unused, 2, 0, 99)
	case 'u', 'w':
		return s.number(&unused, 1, 0, 7)
	case 'z', 'Z':
		s.Zone = s.run(letters, 40)
		if s.Zone == "" || isUniversal(s.Zone) {
			if sign := s.run("+-", 1); sign != "" {
				s.Zone += sign + s.run(figures+":", 8)
			}
		}
		return s.Zone != ""
	case 'n', 't':
		return s.scan(" ")
	case '%':
		return s.take("%")
	}
	if format := shorthand(verb); format != "" {
		return s.scan(format)
	}
	return s.take("%" + string(verb))
}

func isUniversal(zone string) bool {
	return strings.EqualFold(zone, "utc") || strings.EqualFold(zone, "gmt")
}

// zoneNames lists the abbreviations that Ruby knows, after their offset.
const zoneNames = `-12 y idlw|-11 x nt|-10 w hst hast ahst|-9 v akst hdt hadt yst|-8 u pst akdt ydt|-7 t mst pdt|` +
	`-6 s cst mdt|-5 r est cdt|-4 q edt ast at clt|-0330 nst|-3 p adt art brt clst|-0230 ndt|-2 o brst|-1 n|` +
	`+0 z ut utc gmt wet|+1 a bst cet met mez mewt wat west fwt swt|+2 b cest mest mesz eet sast cat fst|` +
	`+3 c eest msk eat bt|+0330 irst|+4 d msd gst|+5 e pkt|+0530 ist|+0545 npt|+6 f|+7 g wib ict|+8 h hkt sgt awst pht|` +
	`+9 i jst kst|+0930 acst|+10 k aest|+1030 acdt|+11 l aedt eadt|+12 m nzst nzt idle|+13 nzdt`

// ZoneOffset gives the seconds east of UTC for "+02:00", "-0500", "GMT+1" or a name such as "CET".
func ZoneOffset(zone string) (int, bool) {
	if len(zone) > 3 && isUniversal(zone[:3]) {
		zone = zone[3:]
	}
	if zone == "" {
		return 0, false
	}
	if zone[0] != '+' && zone[0] != '-' {
		for group := range strings.SplitSeq(zoneNames, "|") {
			if offset, _, _ := strings.Cut(group, " "); strings.Contains(group+" ", " "+strings.ToLower(zone)+" ") {
				return ZoneOffset(offset)
			}
		}
		return 0, false
	}
	digits := zone[1:]
	if hours, _, _ := strings.Cut(digits, ":"); len(hours)%2 == 1 {
		digits = "0" + digits
	}
	digits = strings.ReplaceAll(digits, ":", "")
	n, err := strconv.ParseUint((digits + "000000")[:6], 10, 32)
	seconds := int(n/10000*3600 + n/100%100*60 + n%100)
	if zone[0] == '-' {
		seconds = -seconds
	}
	return seconds, err == nil && digits != "" && n < 240000 && n/100%100 < 60
}
