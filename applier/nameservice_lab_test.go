//go:build lab

package applier_test

import (
	"path/filepath"
	"testing"

	"example.com/pullet/internal/labtest"
)

// directory makes getent, which is all that pullet sees of a name service, know a user that no file in /etc has.
const directory = `
	mv /usr/bin/getent /usr/bin/getent.real
	install /dev/stdin /usr/bin/getent <<-'END'
	#!/bin/sh
	echo "$*" >>/asked
	case "$2 $3" in
	'passwd ada' | 'passwd 5000') echo 'ada:x:5000:100:Ada:/home/ada:/bin/sh' ;;
	'shadow ada') echo 'ada:$6$salt$hash:19000:1:90:7:::' ;;
	*) exec getent.real "$@" ;;
	esac
	END
	`

func TestAUserOfTheNameService(t *testing.T) {
	binary := labtest.Binary(t)
	result := labtest.Run(t, labtest.Bare, labtest.Dir(t), prelude(binary)+directory+`
		user() { echo "user { ada: ensure => present, password => '$1', password_max_age => $2 }"; }
		in_sync=$(user '$6$salt$hash' 90)

		printf '%s: files sss\n' passwd group shadow >/etc/nsswitch.conf
		apply 0 -e "$in_sync"
		apply 0 --noop -e "$(user other 30)"
		grep -q 'password_max_age.* 90.* 30' /log; grep -q 'password: current_value' /log

		# With no such file only the C library knows where it looks, so it is asked.
		rm /etc/nsswitch.conf /asked
		apply 0 -e "$in_sync"; grep -q 'passwd ada' /asked
		apply 2 -e "file { '/owned': ensure => file, owner => ada }"; test "$(stat -c %u /owned)" = 5000

		# Where the files are all there is, no command is spent on asking.
		printf '%s: files\n' passwd group shadow >/etc/nsswitch.conf; rm /asked
		apply 0 --noop -e "$in_sync"; grep -q 'ensure: .*(noop)' /log; test ! -e /asked`, filepath.Dir(binary))
	if result.Code != 0 {
		t.Errorf("exit %d:\n%s", result.Code, result.Output)
	}
}
