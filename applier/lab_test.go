//go:build lab

package applier_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/labtest"
)

// prelude gives a script pullet, and "apply CODE ARGS...", which fails unless pullet exits with CODE.
func prelude(binary string) string {
	return fmt.Sprintf(`set -ex
PATH=%s:$PATH
apply() { local want=$1 got=0; shift; pullet apply --detailed-exitcodes --modulepath /modules:%s "$@" >/log 2>&1 || got=$?; cat /log; test $got = $want; }
`, filepath.Dir(binary), labtest.HostModules)
}

// gemType writes a type that needs a gem halfway through its change.
const gemType = `
	install -D /dev/stdin /modules/m/lib/puppet/type/thing.rb <<-'END'
	Puppet::Type.newtype(:thing) do
	  newparam(:name)
	  newproperty(:done) do
	    def retrieve = nil
	    def sync = File.write('/begun', '') && [require('r10k'), require('r10k/version')] && File.write('/ended', R10K::VERSION)
	  end
	end
	END`

func TestAsRoot(t *testing.T) {
	binary := labtest.Binary(t)
	for _, c := range []struct{ name, image, script string }{
		{"the owner of a directory cannot redirect a write", labtest.Bare, `
			mkdir -m 700 /victim; echo precious >/victim/conf; install -d -o daemon /home/d /home/d/own
			ln -s /victim /home/d/sub; ln -s /victim/conf /home/d/conf; ln -s /victim/conf /home/d/conf.bak; ln -s own /home/d/fine
			chown -h daemon /home/d/*
			for code in "file { '/home/d/sub/conf': content => x }" "file { '/home/d/sub/new': ensure => directory }" \
				"file { '/home/d/sub/conf': owner => daemon }" "file { '/home/d/sub/conf': ensure => absent }" \
				"file { '/home/d/conf': mode => '0666', links => follow }" "file { '/copy': source => '/home/d/conf', links => follow }" \
				"file_line { 'l': path => '/home/d/conf', line => x }" "tidy { '/home/d/sub/conf': }"; do
				apply 4 -e "$code"; grep -q 'unsafe symlink' /log
			done
			apply 2 -e "file { '/home/d/conf': content => x, owner => daemon } file { '/home/d/fine/conf': content => x }"
			apply 2 -e "file { '/home/d/conf': content => y, backup => '.bak' } file { '/home/d': recurse => true, owner => bin, mode => '0666' }"
			test "$(ls /victim; cat /victim/conf; stat -c '%U %a' /victim /victim/conf)" = $'conf\nprecious\nroot 700\nroot 644'
			test -f /home/d/own/conf`},
		{"a full disk leaves the old content", labtest.Bare, `
			mkdir /small; mount -t tmpfs -o size=64k tmpfs /small; echo old >/small/conf; head -c 1M /dev/urandom >/big
			apply 4 -e "file { '/small/conf': source => '/big' }"; grep -q 'no space left' /log
			test "$(ls -A /small; cat /small/conf)" = $'conf\nold'`},
		{"a kill leaves the old content", labtest.Bare, `
			echo old >/conf
			apply 137 -e "file { '/conf': content => new, validate_cmd => 'kill -9 \$PPID # %' }"
			test "$(cat /conf)" = old
			apply 2 -e "file { '/conf': content => new }"
			test -z "$(ls -A / | grep pullet-)"`},
		{"a command that a kill orphaned is waited for, and not repeated", labtest.Bare, `
			code="exec { 'job': provider => shell, creates => '/done',
				command => 'exec >/dev/null 2>&1; echo start >>/starts; until grep -qs job /var/lib/pullet/commands/*; do sleep 0.05; done
					kill -9 \$PPID; until grep -q Waiting /log; do sleep 0.05; done; touch /done' }"
			apply 137 -e "$code"
			apply 0 -e "$code"; test "$(cat /starts)" = start`},
		{"edits that cannot be written together all fail, and stop their dependents", labtest.Bare, `
			mkdir /small; mount -t tmpfs -o size=64k tmpfs /small; touch /small/conf
			apply 6 -e 'class edits { Integer[1, 60].each |$i| { file_line { "${i}": path => "/small/conf", line => sprintf("%1000d", $i) } } }
				define wrapped { file_line { $title: path => "/small/conf", line => $title } }
				include edits; wrapped { "a": } -> file { "/after": ensure => file }; wrapped { "b": before => File["/after"] }'
			grep -q 'File_line.60.: Could not evaluate.*no space left' /log; grep -q 'File./after.: Skipping' /log
			test "$(wc -l </small/conf)" = 16 -a ! -e /after`},
		{"SIGTERM finishes the current resource", labtest.Bare, `
			apply 1 -e "exec { '/bin/kill -TERM \$PPID; sleep 1; touch /current': } file { '/next': ensure => file }"
			test -e /current -a ! -e /next`},
		{"a file that is a mount point is written in place", labtest.Bare, `
			echo 'longer and old' >/outside; touch /conf; mount --bind /outside /conf
			apply 2 -e "file { '/conf': content => new }"; test "$(cat /outside)" = new`},
		{"a type that needs a gem changes nothing, and says what to install", labtest.Bare, gemType + `
			apply 6 -e "thing { 'a': done => yes } file { '/apart': ensure => file }"
			grep -q 'Thing.*the library r10k.*thing.rb, line: 5.*install the openvox-agent or puppet-agent package' /log
			test -e /apart -a ! -e /begun`},
		{"a type that needs a gem goes to the worker, and another does not", labtest.Reference, gemType + `
			echo "Puppet::Type.newtype(:other) { newparam(:name); newproperty(:a) { def retrieve = fail(\$0) } }" >/modules/m/lib/puppet/type/other.rb
			apply 6 -e "thing { 'a': done => yes } other { 'a': a => 1 }"
			grep -q 'Other.*Could not evaluate: pullet' /log; test -s /ended`},
		{"a provider cannot be led through another user's symlink", labtest.Bare, `
			echo precious >/victim; install -d -o daemon /home/d; ln -s /victim /home/d/conf; chown -h daemon /home/d/conf
			install -D /dev/stdin /modules/m/lib/puppet/type/thing.rb <<-'END'
			Puppet::Type.newtype(:thing) { newparam(:name); newproperty(:a) { def retrieve = 0; def sync = File.write('/home/d/conf', '') } }
			END
			apply 4 -e "thing { 'a': a => 1 }"; grep -q 'unsafe symlink' /log; test -s /victim`},
		{"augeas says which package has its lenses, and waits for a run to install it", labtest.Bare, `
			code="augeas { 'a': changes => 'set /files/etc/hosts/1/alias here' } file { '/apart': ensure => file }"
			apply 6 -e "$code"; grep -q 'Augeas.*install the package augeas-lenses' /log; test -e /apart
			apply 2 -e "$code package { 'augeas-lenses': }"; grep -qx '127.0.0.1 localhost here' /etc/hosts`},
		{"a Ruby type that dies fails alone", labtest.Reference, `
			install -D /dev/stdin /modules/m/lib/puppet/type/thing.rb <<-'END'
			Puppet::Type.newtype(:thing) do
			  newparam(:name, namevar: true)
			  newproperty(:done) do
			    def retrieve; Process.kill(:KILL, Process.pid) if resource[:name] == 'dies'; end
			    def sync; File.write("/#{resource[:name]}", ''); end
			  end
			end
			END
			PULLET_WORKER_TYPES=thing apply 6 -e "thing { ['before', 'dies', 'after']: done => yes } file { '/apart': ensure => file }"
			grep -q 'Thing.dies.*the Ruby worker died' /log; test -e /before -a -e /after -a -e /apart`},
		{"augeas shows a diff, and hides a secret", labtest.Reference, `
			echo 'A=1' >/etc/default/app
			code="augeas { 'a': incl => '/etc/default/app', lens => 'Shellvars.lns', changes => 'set A 2' }
				~> exec { '/bin/cp /etc/default/app /seen': refreshonly => true }"
			apply 2 --show_diff -e "$code"; grep -qx +A=2 /log; grep -qx A=2 /seen; apply 0 -e "$code"
			apply 2 --show_diff --debug -e "augeas { 'a': incl => '/etc/default/app', lens => 'Shellvars.lns', changes => Sensitive('set B swordfish') }"
			grep -q swordfish /etc/default/app; test -z "$(grep swordfish /log)"`},
		{"pullet resource reads back what applies", labtest.Reference, `
			pullet resource file /made ensure=directory mode=0750 | grep -qx "  mode     => '0750',"
			for what in 'user daemon' 'group' 'host' 'package bash'; do pullet resource $what >/read.pp; grep -q ensure /read.pp; apply 0 /read.pp; done
			pullet resource --modulepath /usr/share/puppet/modules alternatives awk | grep -q 'path.*awk'
			pullet resource --modulepath /usr/share/puppet/modules alternatives | grep -q "^alternatives { 'awk':"
			if pullet resource file /no/parent ensure=file; then false; fi`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if r := labtest.Run(t, c.image, labtest.Dir(t), prelude(binary)+c.script, filepath.Dir(binary)); r.Code != 0 {
				t.Error(r.Output)
			}
		})
	}
}

func boot(t *testing.T, image, name string, binds ...string) (h *labtest.Host, script string) {
	t.Helper()
	t.Parallel()
	binary := labtest.Binary(t)
	return labtest.Boot(t, image, fmt.Sprintf("applier-%s-%d", name, os.Getpid()), 0, append(binds, filepath.Dir(binary))...), prelude(binary)
}

func TestApacheServesAVhostWithoutRuby(t *testing.T) {
	h, script := boot(t, labtest.Bare, "apache")
	h.Write("/site.pp", `
		class { 'apache': default_vhost => false }
		apache::vhost { 'shop.example.test': port => 8080, docroot => '/var/www/shop' }
		file { '/var/www/shop/index.html': content => "open for business\n" }`, 0o644)
	answer := h.Must(script + `apply 2 /site.pp; apply 0 /site.pp; test -z "$(command -v ruby)"
		exec 3<>/dev/tcp/127.0.0.1/8080; printf 'GET / HTTP/1.0\r\nHost: shop.example.test\r\n\r\n' >&3; tail -n 1 <&3`)
	if !strings.HasSuffix(answer, "open for business\n") {
		t.Error(answer)
	}
}

func TestADatabaseHostConvergesWithoutRuby(t *testing.T) {
	fleet := filepath.Join(labtest.Root(t), "test/fleet")
	h, script := boot(t, labtest.Bare, "database", fleet)
	h.Must(script + fmt.Sprintf(`apply 2 --show_diff %[1]s; apply 0 %[1]s; test -z "$(command -v ruby)"
		test "$(PGPASSWORD=example psql -h 127.0.0.1 -U shop -Atc "select current_setting('work_mem')" shop)" = 8MB
		test "$(iptables -S INPUT | grep -c 'dport.* 5432')" = 20; test "$(git -C /opt/tools describe --tags)" = v1
		grep -q '^UMASK.*027' /etc/login.defs; grep -q '^postgres.*nofile.*8192' /etc/security/limits.conf
		grep -qx vm.swappiness=10 /etc/sysctl.conf
		iptables -A INPUT -s 192.0.2.200 -j DROP; apply 2 %[1]s; test -z "$(iptables -S INPUT | grep DROP)"`, fleet+"/database-host.pp"))
}

func TestPuppetFindsNothingToChange(t *testing.T) {
	const environment = "/etc/puppet/code/environments/production"
	for _, role := range []string{"web", "lb", "cache"} {
		t.Run(role, func(t *testing.T) {
			repo := filepath.Join(labtest.Root(t), "test/fleet/control-repo")
			h, script := boot(t, labtest.Reference, role, repo)
			h.Must(script + fmt.Sprintf(`rm -rf %[1]s; mkdir -p $(dirname %[1]s); cp -r %[2]s %[1]s
				flags='--certname %[3]s1.example.test --basemodulepath %[4]s %[1]s/manifests'
				pullet apply $flags; pullet apply --detailed-exitcodes $flags; fleet-health
				puppet apply --noop --show_diff --color=false --detailed-exitcodes $flags >/log 2>&1; cat /log
				grep -q 'Applied catalog' /log; test -z "$(grep '(noop)\|Would have' /log)"`, environment, repo, role, labtest.HostModules))
		})
	}
}
