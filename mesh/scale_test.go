package mesh

import (
	"crypto/ed25519"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/simnet"
)

var scaleHosts = flag.Int("scale.hosts", 40, "hosts in TestScale")

// typical is a host with three exports, a hundred classes and its facts: a record of about 3 KB.
func typical(name, note string) Publication {
	str := func(s string) pcore.Value { return pcore.String(s) }
	member := export("Haproxy::Balancermember", name, str("listening_service"), str("shop"), str("server_names"), str(name),
		str("ipaddresses"), str("192.0.2.10"), str("ports"), pcore.Array{pcore.Integer(80)}, str("options"), pcore.Array{str(note)})
	member.Tags = append(member.Tags, "haproxy", "balancermember", "class", "profile::pool_member", "profile", "role::web", "node")
	member.File = "site-modules/profile/manifests/pool_member.pp"
	p := Publication{
		Environment: "production", Commit: note,
		Exports: []catalog.Export{member, export("Host", name, str("ip"), str("192.0.2.10")), export("Sshkey", name, str("key"), str(strings.Repeat("A", 544)))},
		Facts:   pcore.HashOf(str("kernel"), str("Linux"), str("os"), pcore.HashOf(str("family"), str("Debian"), str("name"), str("Debian"))),
	}
	for i := range 100 {
		p.Classes = append(p.Classes, fmt.Sprint("profile::part", i))
	}
	return p
}

// TestScale measures a whole fleet in virtual time, so its figures do not depend on the machine.
// It is a test because testing/synctest does not run benchmarks.
func TestScale(t *testing.T) { measureFleet(t, *scaleHosts) }

func measureFleet(t *testing.T, hosts int) {
	simulate(t, 1, func(w *world) {
		w.diskless = true
		for i := range hosts {
			h := w.add(fmt.Sprintf("web%04d.dc1.example.test", i)).start()
			w.must(h.Publish(typical(h.cfg.Name, "check")))
			h.applied(strings.Repeat("c", 40))
			h.stock(i)
		}
		w.settle()

		// Virtual time leaves out computing, so the CPU that all the hosts spend is given beside it.
		for _, query := range []string{
			`inventory[certname, facts.rack] {}`,
			`package_inventory[certname, version] { package_name = "openssl" }`,
			`resources[certname, parameters.mode] { type = "File" }`,
		} {
			began, spent := time.Now(), cpuTime()
			result, err := w.hosts[1].query(query)
			w.must(err)
			took := time.Since(began)
			w.Logf("%s: %s, and %s of CPU on all hosts together", query, took, (cpuTime() - spent).Round(time.Millisecond))
			if len(result.Rows) != len(w.hosts) || len(result.Unanswered) > 0 || took > 5*time.Second {
				w.Errorf("%d rows, without %v; want one for each host within 5s", len(result.Rows), result.Unanswered)
			}
		}

		// A joiner gossips the whole member table on; idle begins when that has drained.
		perHost := func(window time.Duration) float64 {
			before := w.net.Sent()
			time.Sleep(window)
			return float64(w.net.Sent()-before) / window.Seconds() / float64(len(w.hosts))
		}
		for last, now := 0.0, perHost(30*time.Second); last == 0 || now < 0.9*last || now > 10_000; {
			last, now = now, perHost(30*time.Second)
		}
		idle := perHost(6 * time.Minute) // memberlist's longest period, at 1,000 hosts

		var spreads []time.Duration
		for i := range 10 {
			h := w.hosts[i*len(w.hosts)/10]
			w.must(h.Publish(typical(h.cfg.Name, "backup")))
			spreads = append(spreads, w.within(time.Minute, "a change reaches all", w.agreed))
		}
		slices.Sort(spreads)
		w.Logf("%d hosts: idle %.0f B/s a host; a change reaches all in %s (median), %s (worst of 10)", len(w.hosts), idle, spreads[5], spreads[9])
		if idle > 2000 || spreads[9] > 5*time.Second {
			w.Error("want under 2,000 B/s and 5s")
		}
	})
}

// crowd opens a warm daemon that holds the records of this many hosts, read back from its cache.
func crowd(b *testing.B, hosts int) *Node {
	w := &world{TB: b, net: simnet.New(1, 0), dir: b.TempDir()}
	h := w.add("lb").start()
	for first := 0; first < hosts; first += 500 {
		var offers []frame.Offer
		for i := first; i < min(first+500, hosts); i++ {
			name := fmt.Sprintf("web%05d.dc1.example.test", i)
			_, key, _ := ed25519.GenerateKey(nil)
			exports, err := typical(name, "check").encode(policy.Default().FactNames)
			w.must(err)
			commit := strings.Repeat("c", 40)
			status, err := record.JSON(record.Status{
				Run:   record.Run{State: OK, WantedCommit: commit, AppliedCommit: commit, Environment: "production", Branch: "production", Since: time.Now()},
				Timer: true, Ran: time.Now(), Box: key[:32], Secrets: []string{"0123456789ab"},
			})
			w.must(err)
			for kind, body := range map[record.Kind]string{record.KindHost: exports, record.KindStatus: status} {
				r, err := record.Draft{Kind: kind, Name: name, Seq: 1, Issued: time.Now(), Body: body}.Sign(h.mesh, key)
				w.must(err)
				offers = append(offers, frame.Offer{Raw: r.Raw})
			}
		}
		h.receive(offers, false)
	}
	h.stop()
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o200) // restarts the count of peak memory
	began := time.Now()
	h.start()
	b.Logf("opened in %s", time.Since(began).Round(time.Millisecond))
	b.Cleanup(h.crash)
	return h.Node
}

func megabytes(field string) (mb float64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(rest, &mb)
	return mb / 1024
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkTenThousandHosts(b *testing.B) {
	const hosts = 10_000
	n := crowd(b, hosts)
	spent := cpuTime()
	report := func(b *testing.B) {
		b.ReportMetric((cpuTime()-spent).Seconds()*1000/float64(b.N), "cpu-ms/op")
		defer func() { spent = cpuTime() }()
		b.ReportMetric(megabytes("VmHWM"), "peak-RSS-MB")
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		b.ReportMetric(float64(stats.HeapAlloc)/(1<<20), "live-MB")
	}
	b.Run("collect", func(b *testing.B) {
		q := catalog.Query{Type: "Haproxy::Balancermember", Where: &catalog.Condition{Op: catalog.Equal, Attribute: "listening_service", Value: pcore.String("shop")}}
		for b.Loop() {
			v := n.View(b.Context(), ViewOptions{})
			if got, err := v.Collect(q); err != nil || len(got) != hosts || v.Commit() != nil {
				b.Fatal(len(got), err)
			}
		}
		report(b)
	})
	b.Run("query", func(b *testing.B) {
		for b.Loop() {
			got, err := n.View(b.Context(), ViewOptions{}).Query(pcore.String(`inventory[certname] { facts.os.family = "Debian" }`))
			if err != nil || len(got.(pcore.Array)) != hosts {
				b.Fatal(err)
			}
		}
		report(b)
	})
	b.Run("fleet", func(b *testing.B) {
		for b.Loop() {
			if got := n.Fleet(); len(got) != hosts+1 {
				b.Fatal(len(got))
			}
		}
		report(b)
	})
}
