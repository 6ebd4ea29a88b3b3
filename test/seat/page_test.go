//go:build lab

package seat

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/pullet/internal/browsertest"
	"example.com/pullet/internal/labtest"
)

var screenshots = flag.String("screenshots", "", "save pictures of each view in `DIR`")

// hostile would run a script, or load from outside, if it were ever taken for markup.
const hostile = `<img src=x onerror=window.pwned=1><script>window.pwned=1</script>"><b id=pwned>`

// servePage starts a command that serves the page, and returns its address.
func servePage(t *testing.T, cmd *exec.Cmd) (url string, stop func()) {
	t.Helper()
	out, err := cmd.StdoutPipe()
	if err == nil {
		cmd.Stderr = cmd.Stdout
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stop = func() {
		if cmd.ProcessState == nil {
			_ = cmd.Process.Signal(syscall.SIGINT)
			if err := cmd.Wait(); err != nil {
				t.Errorf("it ended with %v", err)
			}
		}
	}
	t.Cleanup(stop)
	var said []string
	for lines := bufio.NewScanner(out); lines.Scan(); {
		said = append(said, lines.Text())
		if _, url, found := strings.Cut(lines.Text(), "The fleet is at "); found {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return url, stop
		}
	}
	t.Fatalf("it printed no address:\n%s", strings.Join(said, "\n"))
	return "", nil
}

// inspect checks the present view on a desktop and on a phone: nothing hostile came alive, and nothing sticks out at the side.
func inspect(t *testing.T, b *browsertest.Browser, name string) {
	t.Helper()
	for _, screen := range []struct {
		name, scheme  string
		width, height int
	}{{"phone", "light", 390, 1100}, {"dark", "dark", 1280, 860}, {"light", "light", 1280, 860}} {
		b.Screen(screen.width, screen.height, screen.scheme)
		if got := b.Eval(`window.pwned ?? document.querySelector("#pwned, main img, main script")`); got != "null" {
			t.Errorf("%s: text became markup: %s", name, got)
		}
		if got := b.Eval("document.documentElement.scrollWidth"); got != fmt.Sprint(screen.width) {
			t.Errorf("%s is %s wide on a screen of %d", name, got, screen.width)
		}
		if *screenshots != "" {
			b.Screenshot(filepath.Join(*screenshots, name+"-"+screen.name+".png"))
		}
	}
}

func TestPage(t *testing.T) {
	f := newFleet(t)
	manifest := func(motd string) string {
		return fmt.Sprintf(`
file { "${dir}/motd": content => '%[2]s' }
exec { '%[1]s': command => "/bin/sh -c 'cat ${dir}/broken; exit 1'", onlyif => "/bin/sh -c 'test -e ${dir}/broken'" }
@@notify { "${trusted[certname]} ${'%[1]s'}": message => '=HYPERLINK("%[1]s")' }
`, hostile, motd)
	}
	f.repo.Commit("manifests/site.pp", manifest("welcome\n"), "modules/m/facts.d/motto.txt", "motto="+hostile+"\n")
	hosts := f.start("web1", "web2", "db1")
	web1, web2, db1 := hosts[0], hosts[1], hosts[2]
	url, stopPage := servePage(t, web1.command("ui", "--listen", "127.0.0.1:0"))
	base, _, _ := strings.Cut(url, "?")
	b := browsertest.Start(t)

	b.Open(base)
	b.Shows("This page needs its token")
	b.Open(url)
	b.Shows("All 3 hosts are ok")
	if got := b.Eval("location.href"); got != base {
		t.Errorf("the address still has the token: %s", got)
	}
	inspect(t, b, "healthy")

	// It updates by itself.
	f.deploy(manifest(hostile + "\n"))
	web2.write("broken", hostile)
	web2.write("motd", "edited\n")
	web2.pullet(6, "run")
	web1.pullet(0, "fleet", "pause", "--hosts", "web1", "--reason", hostile)
	b.Shows("2 of 3 hosts need attention", "Exec["+hostile+"]", "by tester@web1: "+hostile)
	inspect(t, b, "hostile-fleet")

	// By keyboard, to a host's report.
	b.Press("/")
	b.Type("web2")
	b.Press("Enter")
	b.Shows("Exec["+hostile+"]", "-edited", "+"+hostile, "drift", "Where its")
	inspect(t, b, "hostile-report")
	for range 20 {
		if b.Eval(`document.activeElement.hash`) == "#/host/web2/run/1" {
			break
		}
		b.Press("Tab")
	}
	b.Press("Enter")
	b.Shows("Run 1", "ensure: defined content")

	// Each view has its own address, which works in a page loaded anew.
	b.Open("about:blank")
	b.Open(base + "#/host/web2/facts?filter=motto")
	b.Shows("motto", hostile)
	inspect(t, b, "hostile-facts")
	b.Click("td a", "motto")
	b.Shows("3 rows", hostile)

	b.Eval(`document.activeElement.blur()`)
	b.Press("g", "c")
	b.Shows("Mended what had strayed", "web2/motd]")
	inspect(t, b, "hostile-changes")
	b.Press("g", "e")
	b.Click("summary", "Notify[db1 "+hostile+"]")
	b.Shows("=HYPERLINK")
	inspect(t, b, "hostile-exports")

	downloads := t.TempDir()
	b.Call("Page.setDownloadBehavior", map[string]any{"behavior": "allow", "downloadPath": downloads}, nil)
	download := func(name string) string {
		t.Helper()
		b.Click("button", "Download CSV")
		var data []byte
		f.await(name+" is downloaded", func() bool {
			data, _ = os.ReadFile(filepath.Join(downloads, name))
			return len(data) > 0
		})
		return string(data)
	}
	b.Press("g", "q")
	b.Await(`document.activeElement.localName === "textarea"`)
	b.Type(`resources[certname, parameters.message] { exported = true }`)
	b.Press("Enter")
	b.Shows("3 rows", `=HYPERLINK("`+hostile)
	if csv := download("query.csv"); !strings.Contains(csv, `db1,"'=HYPERLINK(""<img`) {
		t.Errorf("the CSV is:\n%s", csv)
	}

	// A host goes silent.
	b.Open(base + "#/")
	b.Shows("2 of 3 hosts need attention")
	db1.stop(syscall.SIGKILL)
	b.Shows("3 of 3 hosts need attention", "Out of reach; it last reported ok")
	b.Await(`document.title.startsWith("(3) ")`)
	b.Click(".attention a", "db1")
	b.Shows("db1 did not answer")
	inspect(t, b, "silent-host")
	b.Open(base + "#/query?q=inventory[certname,facts.motto]{}")
	b.Shows("This answer is partial: 1 of 3 hosts did not answer", "db1", "from 2 of 3 hosts")
	inspect(t, b, "partial-query")
	download("query-partial-2-of-3-hosts.csv")

	// A page that has lost its server does not go on looking live.
	b.Open(base + "#/")
	stopPage()
	b.Shows("The server does not answer", "Offline")
	inspect(t, b, "offline")
}

// With -screenshots, this also makes the README's picture.
func TestDemoPage(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	cmd := exec.Command(labtest.Binary(t), "demo", "--ui", "--listen", "127.0.0.1:0")
	cmd.Env = []string{"TMPDIR=" + temporary, "PATH=/usr/bin:/bin"}
	url, stop := servePage(t, cmd)
	b := browsertest.Start(t)
	b.Open(url)
	b.Shows("of 7 hosts", "replacing a disk", "check the replica", "Rollout", "to go")
	b.Await(`document.querySelector(".bars li:nth-child(2)").innerText.includes("3 of 3 hosts") && !/Rollout.*waiting/s.test(document.querySelector("aside h2").innerText)`)
	inspect(t, b, "demo-fleet")
	b.Click("a", "db2.example.test")
	b.Shows("replica is 912 s behind")
	b.Click("a.entry", "1 refreshed")
	b.Shows("Where its")
	inspect(t, b, "demo-host")
	b.Click("a", "Changes")
	b.Shows("Allow more connections", "Mended what had strayed")
	inspect(t, b, "demo-changes")
	b.Click("a", "Query")
	b.Shows("Examples")
	inspect(t, b, "demo-query")
	for i := range 5 {
		b.Await(fmt.Sprintf(`(document.querySelectorAll(".resources a")[%d].click(), true)`, i))
		b.Shows("Download CSV")
		b.Click("a", "Query")
		b.Shows("Examples")
	}
	stop()
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}
