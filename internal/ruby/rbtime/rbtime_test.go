package rbtime

import (
	"testing"
	"time"
)

func TestStrptimeReadsWhatStrftimeWrites(t *testing.T) {
	moment := time.Date(2009, 12, 31, 23, 5, 6, 0, time.FixedZone("", -5400))
	for _, format := range []string{"%FT%T%:z", "%Y%m%d%H%M%S%z", "%A %e %B %y, %r %z", "%c %::z"} {
		text := Strftime(moment, format)
		f, ok := Strptime(text, format)
		offset, known := ZoneOffset(f.Zone)
		back := time.Date(f.Year, time.Month(f.Month), f.Day, f.Hour, f.Minute, f.Second-offset, 0, time.UTC)
		if !ok || !known || f.Leftover != "" || !back.Equal(moment) {
			t.Errorf("%s: %q reads back as %+v", format, text, f)
		}
	}
}

func FuzzStrptime(f *testing.F) {
	f.Add("2021-03-04T05:06:07.5 GMT+1:30 pm", "%FT%T.%N %Z %p")
	f.Fuzz(func(t *testing.T, text, format string) {
		Strftime(time.Unix(0, 0).UTC(), format)
		if fields, ok := Strptime(text, format); ok {
			if offset, ok := ZoneOffset(fields.Zone); ok && (offset > 25*3600 || offset < -25*3600) {
				t.Errorf("%q is %d seconds from UTC", fields.Zone, offset)
			}
		}
	})
}
