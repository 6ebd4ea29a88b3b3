package aptkey

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
)

// newKey makes a key that was made a day ago and lasts for lifetime, or for ever.
func newKey(t testing.TB, lifetime time.Duration) (fingerprint, packets string) {
	t.Helper()
	entity, err := openpgp.NewEntity("Archive", "", "archive@example.test", &packet.Config{
		Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: uint32(lifetime.Seconds()), Time: func() time.Time { return time.Now().AddDate(0, 0, -1) },
	})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := entity.Serialize(&out); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%X", entity.PrimaryKey.Fingerprint), out.String()
}

// converge applies one key to the keyrings under dir, and says "changed", "unchanged" or what went wrong.
func converge(t *testing.T, dir, id string, params ...catalog.Param) string {
	t.Helper()
	k := declare(&resource.Decl{Resource: resource.Declare("Apt_key", id, params...), Schema: catalog.Native("apt_key")}).(*aptKey)
	k.dir = dir
	changes, err := k.Plan(t.Context(), &host.Host{})
	if err == nil && len(changes) == 0 {
		return "unchanged"
	}
	if err == nil {
		err = changes[0].Do(t.Context())
	}
	if err != nil {
		return err.Error()
	}
	return "changed"
}

func TestKeysComeAndGo(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(dir+"/trusted.gpg.d", 0o755); err != nil {
		t.Fatal(err)
	}
	first, firstKey := newKey(t, 0)
	second, secondKey := newKey(t, 0)
	served, servedKey := newKey(t, 0)
	lapsed, lapsedKey := newKey(t, time.Hour)
	keys, _ := parseKeys([]byte(firstKey + secondKey))
	if err := (keyring{dir + "/trusted.gpg.d/vendor.asc", keys}).save(&host.Host{}); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/pks/lookup" && r.FormValue("search") == "0x"+served {
			_, _ = w.Write([]byte(lapsedKey + servedKey))
		}
	}))
	defer server.Close()
	attr := resource.Attr
	from, gone := attr("server", "hkp://"+server.Listener.Addr().String()), attr("ensure", "absent")
	for i, step := range [][2]string{
		{converge(t, dir, "0x"+strings.ToLower(first), from), "unchanged"},
		{converge(t, dir, first, gone), "changed"},
		{converge(t, dir, first, gone), "unchanged"},
		{converge(t, dir, second, from), "unchanged"},
		{converge(t, dir, first, attr("content", secondKey)), "don't match"},
		{converge(t, dir, served, from), "changed"},
		{converge(t, dir, served, from), "unchanged"},
		{converge(t, dir, lapsed, gone), "unchanged"}, // the server sent it unasked
		{converge(t, dir, lapsed, attr("content", lapsedKey)), "changed"},
		{converge(t, dir, lapsed, attr("content", lapsedKey)), "unchanged"},
		{converge(t, dir, lapsed, attr("content", lapsedKey), attr("refresh", "true")), "changed"},
		{converge(t, dir, second, from, attr("refresh", "true")), "unchanged"},
	} {
		if !strings.HasSuffix(" "+step[0], " "+step[1]) {
			t.Errorf("step %d gives %q, want %q", i+1, step[0], step[1])
		}
	}
}

func FuzzKeyring(f *testing.F) {
	_, packets := newKey(f, time.Hour)
	f.Add([]byte(packets))
	f.Fuzz(func(t *testing.T, data []byte) {
		keys, _ := parseKeys(data)
		for _, k := range keys {
			if again, err := parseKeys(k.packets); err != nil || len(again) != 1 || again[0].fingerprint != k.fingerprint {
				t.Errorf("a key does not read back: %v", err)
			}
			if k.public != nil {
				describe(k)
			}
		}
	})
}
