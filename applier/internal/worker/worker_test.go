package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/puppet/pcore"
)

// impostor speaks the protocol as far as these tests go, and hangs, dies or asks on request.
const impostor = `#!/bin/sh
while read -r line <&3; do
  case $line in
    *'"hangs"'*) exec sleep 60 ;;
    *'"dies"'*) kill -9 $$ ;;
    *'"babbles"'*) echo nonsense ;;
    *'"asks"'*) echo '{"question": "fact", "args": ["kernel"]}'; read -r line <&3; echo "$line" ;;
    *) echo '{"result": null}' ;;
  esac >&4
done
`

func start(t *testing.T, interpreter string) *Worker {
	t.Helper()
	w := New(Config{Timeout: 2 * time.Second, Answer: func(_ context.Context, question string, args pcore.Array) (pcore.Value, error) {
		return pcore.String(question + " " + pcore.ToString(args[0])), nil
	}})
	t.Cleanup(w.Close)
	w.rubies = []string{"/no/such/ruby", filepath.Join(t.TempDir(), "ruby")}
	if err := os.WriteFile(w.rubies[1], []byte(interpreter), 0o700); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestALostWorkerFailsOneRequest(t *testing.T) {
	w := start(t, impostor)
	for _, c := range [][2]string{{"hangs", "did not answer within 2s"}, {"dies", "died (signal: killed)"}, {"babbles", "died"}} {
		if _, err := w.Call(t.Context(), Request{Op: c[0]}); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("one that %s gives %v, want %q", c[0], err, c[1])
		}
		if got, err := w.Call(t.Context(), Request{Op: "asks"}); err != nil || got != pcore.String("fact kernel") {
			t.Errorf("after one that %s, the next gives %v, %v", c[0], got, err)
		}
	}
}

func TestWithoutPuppetTheErrorSaysWhatToInstall(t *testing.T) {
	_, err := start(t, "#!/bin/sh\nexit 3\n").Call(t.Context(), Request{Op: "ping"})
	if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "install the openvox-agent") {
		t.Errorf("got %v", err)
	}
}
