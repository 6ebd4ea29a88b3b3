package host

import (
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/identity/identitytest"
)

// meshKey gives the fingerprint of a host that is in a mesh.
func (h *host) meshKey() string {
	h.Helper()
	out, _ := h.command("mesh", "members", "--json").Output() // a cold host says so by its exit code
	var survey daemon.Survey
	h.check(json.Unmarshal(out, &survey))
	return survey.Mesh.Key
}

// cutOff makes a peer whose address for the repo leads nowhere.
func (h *host) cutOff() *host {
	p := h.peer()
	p.url = "http://" + gittest.Listen(h, func(net.Conn) {}) + "/control"
	return p
}

// push tells a webhook of one, as GitLab would.
func (h *host) push(address, secret string) int {
	h.Helper()
	request, err := http.NewRequestWithContext(h.Context(), http.MethodPost, "http://"+address, strings.NewReader("{}"))
	h.check(err)
	request.Header.Set("X-Gitlab-Event", "Push Hook")
	request.Header.Set("X-Gitlab-Token", secret)
	response, err := http.DefaultClient.Do(request)
	h.check(err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestARelayIsProvenByItsCertificate(t *testing.T) {
	relay := newHost(t)
	commit := relay.motd("one")
	authority, another := identitytest.NewCA(t, "Fleet CA"), identitytest.NewCA(t, "Another CA")
	const named = "git: { relays: [relay] }"
	relay.enrol("relay", relay, named, identitySettings(authority.Issue("relay", "relay", time.Now())))
	relay.daemon()
	inside, stranger := relay.cutOff(), relay.cutOff()
	inside.enrol("inside", relay, named, identitySettings(authority.Issue("inside", "web", time.Now())))
	stranger.enrol("stranger", relay, named, identitySettings(another.Issue("stranger", "web", time.Now())))
	inside.daemon()
	stranger.daemon()
	inside.becomes("ok", commit)
	refused := eventually(func() bool {
		out, _ := stranger.command("doctor").Output()
		return strings.Contains(string(out), "its certificate does not hold")
	})
	if !refused || stranger.read("motd") != "" {
		t.Errorf("a host of another CA took the relay's word:\n%s", stranger.read("daemon.log"))
	}
}

func TestAPushIsHeard(t *testing.T) {
	h := newHost(t)
	address := h.freeAddress()
	h.write("webhook.secret", "hunter2\n")
	h.configure("poll: 1h", "interval: 1h", "webhook: { address: '"+address+"', secret_file: webhook.secret }")
	first := h.motd("one")
	h.daemon()
	h.becomes("ok", first)
	second := h.motd("two")
	if wrong, right := h.push(address, "guess"), h.push(address, "hunter2"); wrong != http.StatusUnauthorized || right != http.StatusAccepted {
		t.Errorf("a wrong secret gave %d, and the right one %d", wrong, right)
	}
	h.becomes("ok", second)
}

func TestAPushReachesARelayThroughAnyHost(t *testing.T) {
	relay := newHost(t)
	first := relay.motd("one")
	relay.enrol("relay.example.test", relay, "interval: 1h", "git: { relays: [relay.example.test] }")
	relay.env = []string{"PULLET_POLL=1h"}
	relay.daemon()
	inside := relay.cutOff()
	address := inside.freeAddress()
	inside.write("webhook.secret", "hunter2")
	inside.enrol("inside.example.test", relay, "interval: 1h", "git: { relays: [relay.example.test="+relay.meshKey()+"] }",
		"webhook: { address: '"+address+"', secret_file: webhook.secret }")
	inside.env = relay.env
	inside.daemon()
	inside.becomes("ok", first)

	second := relay.motd("two")
	inside.push(address, "hunter2")
	inside.becomes("ok", second)
	relay.becomes("ok", second)
	relay.motd("three")
	_ = inside.command("run").Run() // which has the relay look first
	inside.comesToHold("motd", "three")
}
