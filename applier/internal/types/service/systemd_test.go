package service

import "testing"

func TestLastWordsAreThoseOfTheLatestStart(t *testing.T) {
	const journal = `Jan 01 00:00:00 web1 app[10]: error: an old complaint
Jan 01 00:01:00 web1 systemd[1]: Starting app.service...
Jan 01 00:01:00 web1 app[11]: reading /etc/app.conf
Jan 01 00:01:00 web1 app[11]: cannot bind port 80
Jan 01 00:01:00 web1 systemd[1]: app.service: Failed with result 'exit-code'.
`
	if got := lastWords(journal); got != "cannot bind port 80" {
		t.Errorf("got %q", got)
	}
}
