// Package browsertest drives headless Chromium for tests, through its DevTools pipe.
package browsertest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience is far more than any step needs, even on a machine that is busy.
const patience = 90 * time.Second

// Browser is one tab.
type Browser struct {
	t       testing.TB
	to      *os.File
	session string
	lastID  int
	replies chan message

	mu       sync.Mutex
	troubles []string
}

type message struct {
	ID     int
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct{ Message string }
}

// Start opens a browser: $CHROMIUM, or chromium on PATH. The test fails if a script throws, or the page breaks its content policy.
func Start(t testing.TB) *Browser {
	t.Helper()
	profile, err := os.MkdirTemp("", "pullet-browser-")
	must(t, err)
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--hide-scrollbars",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-dev-shm-usage",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	commands, to, err := os.Pipe()
	must(t, err)
	from, answers, err := os.Pipe()
	must(t, err)
	cmd := exec.Command(cmp.Or(os.Getenv("CHROMIUM"), "chromium"), append(args, "about:blank")...)
	cmd.ExtraFiles = []*os.File{commands, answers}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	must(t, commands.Close())
	must(t, answers.Close())

	b := &Browser{t: t, to: to, replies: make(chan message, 16)}
	go b.read(from)
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		_ = to.Close()
		_ = os.RemoveAll(profile) // a helper that is still dying may leave a file
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, trouble := range b.troubles {
			t.Errorf("in the browser: %s", trouble)
		}
	})
	var target struct{ TargetID string }
	b.Call("Target.createTarget", map[string]any{"url": "about:blank"}, &target)
	var attached struct{ SessionID string }
	b.Call("Target.attachToTarget", map[string]any{"targetId": target.TargetID, "flatten": true}, &attached)
	b.session = attached.SessionID
	for _, domain := range []string{"Runtime", "Log", "Page"} {
		b.Call(domain+".enable", nil, nil)
	}
	b.Call("Emulation.setFocusEmulationEnabled", map[string]any{"enabled": true}, nil)
	b.Screen(1280, 860, "light")
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *Browser) read(from *os.File) {
	defer close(b.replies)
	defer from.Close()
	for reader := bufio.NewReader(from); ; {
		data, err := reader.ReadBytes(0)
		var m message
		if err != nil || json.Unmarshal(data[:len(data)-1], &m) != nil {
			return
		}
		var logged struct {
			Entry struct{ Source, Level string }
		}
		_ = json.Unmarshal(m.Params, &logged) // most events are not of the log
		// A refused request is logged as the network's, and is for the page to show.
		refusedByPolicy := logged.Entry.Level == "error" && logged.Entry.Source != "network"
		switch {
		case m.ID != 0:
			b.replies <- m
		case m.Method == "Runtime.exceptionThrown", m.Method == "Page.javascriptDialogOpening", refusedByPolicy:
			b.mu.Lock()
			b.troubles = append(b.troubles, string(m.Params))
			b.mu.Unlock()
		}
	}
}

// Call makes one request of the DevTools protocol. result may be nil.
func (b *Browser) Call(method string, params map[string]any, result any) {
	b.t.Helper()
	if err := b.try(method, params, result); err != nil {
		b.t.Fatalf("%s: %v", method, err)
	}
}

func (b *Browser) try(method string, params map[string]any, result any) error {
	b.lastID++
	request := map[string]any{"id": b.lastID, "method": method}
	if params != nil {
		request["params"] = params
	}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if _, err := b.to.Write(append(data, 0)); err != nil {
		return err
	}
	select {
	case reply, open := <-b.replies:
		switch {
		case !open:
			return os.ErrClosed
		case reply.Error != nil:
			return fmt.Errorf("the browser says: %s", reply.Error.Message)
		case result != nil:
			return json.Unmarshal(reply.Result, result)
		}
		return nil
	case <-time.After(patience):
		return os.ErrDeadlineExceeded
	}
}

// Screen sets the window's size, and whether the system prefers "light" or "dark".
func (b *Browser) Screen(width, height int, scheme string) {
	b.t.Helper()
	b.Call("Emulation.setDeviceMetricsOverride", map[string]any{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}, nil)
	b.Call("Emulation.setEmulatedMedia", map[string]any{"features": []map[string]string{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

// Open goes to an address.
func (b *Browser) Open(url string) {
	b.t.Helper()
	b.Call("Page.navigate", map[string]any{"url": url}, nil)
}

// Eval gives the value of a JavaScript expression as text, or "" if it has none, as while a page loads.
func (b *Browser) Eval(expression string) string {
	var evaluated struct{ Result struct{ Value string } }
	params := map[string]any{"expression": "(async () => String(await (" + expression + ")))()", "awaitPromise": true, "returnByValue": true}
	_ = b.try("Runtime.evaluate", params, &evaluated)
	return evaluated.Result.Value
}

// Await waits until an expression is true.
func (b *Browser) Await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); b.Eval("Boolean("+condition+")") != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\nat %s the page says:\n%.3000s", condition, b.Eval("location.href"), b.Eval("document.body.innerText"))
		}
	}
}

// Shows waits until the page has each of some texts.
func (b *Browser) Shows(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.Await(fmt.Sprintf("document.body.innerText.includes(%s)", quote(text)))
	}
}

func quote(text string) string {
	data, _ := json.Marshal(text) // a string always can be
	return string(data)
}

// Click waits for a link or button with some text inside the elements that a selector matches, and clicks it.
func (b *Browser) Click(selector, text string) {
	b.t.Helper()
	b.Await(fmt.Sprintf("[...document.querySelectorAll(%s)].some((e) => e.innerText.includes(%s) && (e.click(), true))", quote(selector), quote(text)))
}

// Press presses keys: single characters, "Enter" or "Tab".
func (b *Browser) Press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		event := map[string]any{"type": "keyDown", "key": key, "text": key}
		switch key {
		case "Enter":
			event["text"], event["windowsVirtualKeyCode"] = "\r", 13
		case "Tab":
			event["text"], event["windowsVirtualKeyCode"] = "", 9
		}
		b.Call("Input.dispatchKeyEvent", event, nil)
		b.Call("Input.dispatchKeyEvent", map[string]any{"type": "keyUp", "key": key}, nil)
	}
}

// Type enters text where the focus is.
func (b *Browser) Type(text string) {
	b.t.Helper()
	b.Call("Input.insertText", map[string]any{"text": text}, nil)
}

// Screenshot saves what the window shows as a PNG file.
func (b *Browser) Screenshot(path string) {
	b.t.Helper()
	var shot struct{ Data []byte }
	b.Call("Page.captureScreenshot", nil, &shot)
	must(b.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(b.t, os.WriteFile(path, shot.Data, 0o644))
}
