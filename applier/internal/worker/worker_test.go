package worker

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pullet/applier/internal/resource"
)

// impostor speaks the protocol as far as these tests go, and hangs or dies on request.
const impostor = `#!/bin/sh
while read -r line <&3; do
  case $line in
    *'"declare"'*) echo '{"result": [{}, {}, {}, {}]}' ;;
    *'[hangs]'*) exec sleep 60 ;;
    *'[dies]'*) kill -9 $$ ;;
    *'[babbles]'*) echo nonsense ;;
    *) echo '{"result": null}' ;;
  esac >&4
done
`

func start(t *testing.T, interpreter string) []*resource.Decl {
	t.Helper()
	w := New(Config{Timeout: 2 * time.Second})
	t.Cleanup(w.Close)
	w.rubies = []string{"/no/such/ruby", filepath.Join(t.TempDir(), "ruby")}
	if err := os.WriteFile(w.rubies[1], []byte(interpreter), 0o700); err != nil {
		t.Fatal(err)
	}
	var own []*resource.Decl
	for title := range strings.FieldsSeq("hangs dies babbles works") {
		own = append(own, &resource.Decl{Resource: resource.Declare("Thing", title)})
	}
	if errs := w.Declare(t.Context(), own, nil); errs != nil {
		t.Fatal(errs)
	}
	return own
}

func TestALostWorkerFailsOneResource(t *testing.T) {
	own := start(t, impostor)
	for i, want := range []string{"did not answer within 2s", "died (signal: killed)", "died"} {
		if _, err := own[i].Impl.Plan(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", own[i].Title, err, want)
		}
		if _, err := own[3].Impl.Plan(t.Context(), nil); err != nil {
			t.Errorf("after one that %s, the next gives %v", own[i].Title, err)
		}
	}
}

func TestWithoutPuppetTheErrorSaysWhatToInstall(t *testing.T) {
	_, err := start(t, "#!/bin/sh\nexit 3\n")[0].Impl.Plan(t.Context(), nil)
	if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "install the openvox-agent") {
		t.Errorf("got %v", err)
	}
}
