//go:build lab

// Package bench times pullet beside its peers, in turn, on one throwaway host:
//
//	test/lab/test -run '^$' -bench . -benchtime 1x ./test/bench
//
// Each figure is the median of whole processes, children included.
package bench

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/internal/labtest"
)

const samples = 5

// measure gives "mends" and "timed" to a script. The edit keeps the file's size and time, so no tool passes by skipping it.
const measure = `set -e
TIMEFORMAT='%R %U %S'
mends() {
  local file=$1; shift
  cp -p "$file" /tmp/good; tr a-y b-z </tmp/good >"$file"; touch -r /tmp/good "$file"
  "$@" >/tmp/log 2>&1 || true
  cmp "$file" /tmp/good || { tail /tmp/log; exit 1; }
}
timed() {
  local name=$1 spent; shift
  spent=$( { time /usr/bin/time -o /tmp/peak -f %M "$@" >/tmp/log 2>&1; } 2>&1 ) || { echo "$name failed"; tail /tmp/log; exit 1; }
  echo "sample $name $spent $(cat /tmp/peak)"
}
`

type tools map[string]string

// onlyReads names the tool that shows the floor: it reads the files, and mends nothing.
const onlyReads = "grep"

// script has each tool mend the witness, if there is one, and then takes turns timing them.
func (t tools) script(prepare, witness string) string {
	lines := []string{measure, prepare}
	names := slices.Sorted(maps.Keys(t))
	for _, name := range names {
		if witness != "" && name != onlyReads {
			lines = append(lines, "mends "+witness+" "+t[name])
		}
	}
	for range samples {
		for _, name := range names {
			lines = append(lines, "timed "+name+" "+t[name])
		}
	}
	return strings.Join(lines, "\n")
}

func report(b *testing.B, result labtest.Result) {
	if result.Code != 0 {
		b.Fatal(result.Output)
	}
	figures := map[string][]float64{}
	for line := range strings.Lines(result.Output) {
		var name string
		var wall, user, system, peak float64
		if _, err := fmt.Sscanf(line, "sample %s %f %f %f %f", &name, &wall, &user, &system, &peak); err == nil {
			figures[name+"-cpu-s"] = append(figures[name+"-cpu-s"], user+system)
			figures[name+"-MB"] = append(figures[name+"-MB"], peak/1024)
		}
	}
	b.ReportMetric(0, "ns/op") // it would count booting the host
	for unit, values := range figures {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

func write(b *testing.B, path, format string, args ...any) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o644); err != nil {
		b.Fatal(err)
	}
}

func appliers(binary, flags string) tools {
	return tools{"puppet": "puppet apply --detailed-exitcodes " + flags, "pullet": binary + " apply --detailed-exitcodes " + flags}
}

func BenchmarkFiles(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir, binary := labtest.Dir(b), labtest.Binary(b)
			write(b, dir+"/site.pp", `file { '/srv/data': ensure => directory }
				Integer[1, %d].each |$n| {
				  file { "/srv/data/f${n}": content => "value ${n}\n", mode => '0640', owner => 'root', group => 'root' }
				}`, count)
			write(b, dir+"/policy.cf", `body perms private { mode => "0640"; owners => { "root" }; groups => { "root" }; rxdirs => "false"; }
				bundle agent main {
				  vars: "n" slist => expandrange("[1-%d]", 1);
				  files: "/srv/data/f$(n)" content => "value $(n)$(const.n)", perms => private;
				}`, count)
			t := appliers(binary, "--modulepath /none site.pp")
			t["cfengine"] = "cf-agent --no-lock --file " + dir + "/policy.cf"
			t[onlyReads] = "grep -rc value /srv/data"
			report(b, labtest.Run(b, labtest.Reference, dir, t.script(t["pullet"]+" >/dev/null || true", "/srv/data/f1"), filepath.Dir(binary)))
		})
	}
}

func BenchmarkWebRole(b *testing.B) {
	const environment = "/etc/puppet/code/environments/production"
	binary, repo := labtest.Binary(b), filepath.Join(labtest.Root(b), "test/fleet/control-repo")
	t := appliers(binary, "--environmentpath "+filepath.Dir(environment)+" --basemodulepath "+labtest.HostModules+" "+environment+"/manifests")
	prepare := fmt.Sprintf("mkdir -p %s; cp -a '%s/.' %[1]s; %[3]s >/dev/null 2>&1 || true", environment, repo, t["puppet"])
	script := t.script(prepare, "/etc/motd") + fmt.Sprintf(daemonRuns, environment, labtest.HostModules, binary, samples)
	report(b, labtest.Boot(b, labtest.Reference, "bench-web1", 0, filepath.Dir(binary), repo).Try(script))
}

// daemonRuns samples what one more run costs a daemon, children included. The kernel counts in hundredths of a second, so a sample is twenty runs.
const daemonRuns = `
cd %[1]s; git init -qb production; git add -A; git -c user.name=test -c user.email=test@example.test commit -qm first
export PULLET_REPO=%[1]s PULLET_BASEMODULEPATH=%[2]s PULLET_INTERVAL=1h
%[3]s run >/dev/null 2>&1 || true
%[3]s daemon >/dev/null 2>&1 & daemon=$!
until %[3]s status --json | grep -q '"daemon": true'; do sleep 0.1; done
%[3]s run >/dev/null 2>&1
ticks() { awk '{ print $14 + $15 + $16 + $17 }' /proc/$daemon/stat; }
for _ in $(seq %[4]d); do
  before=$(ticks)
  for _ in $(seq 20); do %[3]s run >/tmp/log 2>&1 || { tail /tmp/log; exit 1; }; done
  awk -v spent=$(($(ticks) - before)) '/VmRSS/ { print "sample daemon 0", spent / 2000, 0, $2 }' /proc/$daemon/status
done
kill $daemon
`

func BenchmarkDatabaseHost(b *testing.B) {
	binary, fleet := labtest.Binary(b), filepath.Join(labtest.Root(b), "test/fleet")
	t := appliers(binary, "--modulepath "+labtest.HostModules+" "+fleet+"/database-host.pp")
	prepare := t["pullet"] + " >/dev/null 2>&1 || true"
	report(b, labtest.Boot(b, labtest.Reference, "bench-db1", 0, filepath.Dir(binary), fleet).Try(t.script(prepare, "/etc/motd")))
}

func BenchmarkCompileApache(b *testing.B) {
	dir, binary := labtest.Dir(b), labtest.Binary(b)
	write(b, dir+"/production/manifests/site.pp", `class { 'apache': default_vhost => false }
		Integer[1, 100].each |$n| {
		  apache::vhost { "site${n}.example.test": port => 80, docroot => "/srv/site${n}", serveraliases => ["www.site${n}.example.test"] }
		}`)
	t := tools{
		"puppet": "puppet catalog compile --environmentpath " + dir + " --basemodulepath " + labtest.HostModules + " --facts_terminus facter --render-as json",
		"pullet": binary + " compile production --basemodulepath " + labtest.HostModules,
	}
	prepare := fmt.Sprintf("%s | grep -q site100; %s | grep -q site100", t["puppet"], t["pullet"])
	report(b, labtest.Run(b, labtest.Reference, dir, t.script(prepare, ""), filepath.Dir(binary)))
}
