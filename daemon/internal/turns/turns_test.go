package turns

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/turn"
)

// fate is what becomes of a write.
type fate int

const (
	answered   fate = iota
	refused         // it never arrives
	unanswered      // it arrives, and its answer is lost
	delayed         // it times out, and arrives later
)

// memoryVault has one path, with check-and-set.
type memoryVault struct {
	object  []byte
	version int64
	// beforeSwap may let other hosts act between a read and its write.
	beforeSwap func() fate
	inFlight   []func() bool
}

func (v *memoryVault) ReadVersioned(context.Context, string) ([]byte, int64, error) {
	return v.object, v.version, nil
}

func (v *memoryVault) Swap(_ context.Context, _ string, object []byte, version int64) (bool, error) {
	write := func() bool {
		if version != v.version {
			return false
		}
		v.object, v.version = object, version+1
		return true
	}
	switch v.beforeSwap() {
	case answered:
		return write(), nil
	case unanswered:
		write()
	case delayed:
		v.inFlight = append(v.inFlight, write)
	case refused:
	}
	return false, errors.New("timed out")
}

func (v *memoryVault) deliver() {
	for _, write := range v.inFlight {
		write()
	}
	v.inFlight = nil
}

type member struct {
	name, dir  string
	down, busy bool
}

func (m *member) gate(v Vault, atMost int) *Gate {
	rule := turn.Rule{Name: "database", Resources: []catalog.Ref{restart().Resource}, AtMost: atMost, Health: "check", Lock: "lock", Member: true}
	return &Gate{
		Host: m.name, StateDir: m.dir, Vault: v, Log: func(diag.Entry) {},
		Rules: func() []turn.Rule { return []turn.Rule{rule} },
		Sickness: func(context.Context, string) string {
			if m.down {
				return "down"
			}
			return ""
		},
	}
}

func restart() applier.Step {
	return applier.Step{Resource: catalog.Ref{Type: "Service", Title: "db"}, Name: "db"}
}

// memoryDir spares the thousands of writes a disk, where it can.
func memoryDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "pullet-turns-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// contest is five hosts that restart, recover, are killed and lose writes, in an order that a seed decides.
type contest struct {
	*testing.T
	luck     *rand.Rand
	vault    memoryVault
	members  []*member
	atMost   int
	restarts int
}

func (c *contest) step() {
	m := c.members[c.luck.IntN(len(c.members))]
	if m.busy {
		return
	}
	m.busy = true
	defer func() { m.busy = false }()
	switch c.luck.IntN(6) {
	case 0:
		c.vault.deliver()
	case 1, 2:
		m.down = false
		c.settle(m.gate(&c.vault, c.atMost), nil)
	default:
		gate := m.gate(&c.vault, c.atMost)
		if gate.Enter(c.Context(), restart()) == nil {
			m.down = true
			c.restarts++
			c.checkSafe()
		}
		if killed := c.luck.IntN(4) == 0; !killed {
			c.settle(gate, &applier.Report{})
		}
	}
}

func (c *contest) settle(gate *Gate, applied *applier.Report) {
	if _, _, err := gate.Settle(c.Context(), applied); err != nil {
		c.Fatal(err)
	}
}

func (c *contest) checkSafe() {
	var down []string
	for _, m := range c.members {
		if m.down {
			down = append(down, m.name)
		}
	}
	if len(down) > c.atMost {
		c.Fatalf("%v are down, with %d places; the lock is %s", down, c.atMost, c.vault.object)
	}
}

func (c *contest) interfere() fate {
	for c.luck.IntN(3) == 0 {
		c.step()
	}
	if c.luck.IntN(3) == 0 {
		return fate(c.luck.IntN(4))
	}
	return answered
}

func TestNoMoreAreDownThanThereArePlaces(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := &contest{T: t, luck: rand.New(rand.NewPCG(seed, 0)), atMost: 1 + int(seed%2)}
			c.vault.beforeSwap = c.interfere
			for i := range 5 {
				c.members = append(c.members, &member{name: fmt.Sprint("db", i), dir: memoryDir(t)})
			}
			for range 200 {
				c.step()
			}
			if c.restarts == 0 {
				t.Error("no host ever had a place")
			}

			// Once all is well again, no place stays taken.
			c.vault.beforeSwap = func() fate { return answered }
			c.vault.deliver()
			for _, m := range c.members {
				m.down = false
				c.settle(m.gate(&c.vault, c.atMost), nil)
			}
			if holders, err := (Lock{&c.vault, "lock"}).Holders(t.Context()); err != nil || len(holders) > 0 {
				t.Errorf("the holders are still %v, %v", holders, err)
			}
		})
	}
}

func TestALateReleaseDoesNotFreeAPlaceThatIsInUseAgain(t *testing.T) {
	next := answered
	vault := &memoryVault{beforeSwap: func() fate { return next }}
	first, second := &member{name: "db1", dir: t.TempDir()}, &member{name: "db2", dir: t.TempDir()}
	gate := first.gate(vault, 1)
	if err := gate.Enter(t.Context(), restart()); err != nil {
		t.Fatal(err)
	}
	next = delayed
	if kept, _, err := gate.Settle(t.Context(), &applier.Report{}); err != nil || len(kept) != 1 {
		t.Fatalf("kept %v, %v", kept, err)
	}
	next = answered
	if err := first.gate(vault, 1).Enter(t.Context(), restart()); err != nil {
		t.Fatal(err)
	}
	vault.deliver()
	if err := second.gate(vault, 1).Enter(t.Context(), restart()); err == nil {
		t.Error("db2 has a place while db1 restarts")
	}
}

func TestVersion1Opens(t *testing.T) {
	since := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	book, err := ReadBook("testdata/v1")
	want := Book{
		Version: 1,
		Held: map[string]Place{"secret/data/pullet/database": {
			Turn: "database", Resource: "Service[mariadb]", Health: "/usr/local/bin/db-synced", Entered: []string{"Service[mariadb]"},
		}},
		Note: Note{
			Waiting: map[string]turn.Claim{"cache": {Host: "db1", Resource: "Service[redis]", Since: since}},
			Freed:   time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		},
	}
	if err != nil || !reflect.DeepEqual(book, want) {
		t.Errorf("the book is %+v, %v", book, err)
	}

	object, err := os.ReadFile("testdata/v1/lock.json")
	if err != nil {
		t.Fatal(err)
	}
	holders, err := Lock{&memoryVault{object: object}, "lock"}.Holders(t.Context())
	if err != nil || !reflect.DeepEqual(holders, []turn.Claim{{Host: "db1", Resource: "Service[mariadb]", Since: since}}) {
		t.Errorf("the holders are %+v, %v", holders, err)
	}
}

func TestWhatIsNoLockIsLeftAlone(t *testing.T) {
	for _, object := range []string{`{"password": "x"}`, `{"version": 2, "holders": []}`} {
		m := &member{name: "db1", dir: t.TempDir()}
		err := m.gate(&memoryVault{object: []byte(object)}, 1).Enter(t.Context(), restart())
		if err == nil || !strings.Contains(err.Error(), "left alone") {
			t.Errorf("%s: %v", object, err)
		}
	}
}
