// Package turns takes and gives back the places that let only so many hosts change a resource at once.
//
// Vault's check-and-set decides who holds one. A place never expires: a host that fell silent after a
// restart may be down, and to let the next one go would turn one bad restart into an outage.
package turns

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"example.com/pullet/internal/turn"
)

// Vault is the part of a secrets.Store that a lock needs.
type Vault interface {
	ReadVersioned(ctx context.Context, path string) (object []byte, version int64, err error)
	Swap(ctx context.Context, path string, object []byte, version int64) (swapped bool, err error)
}

// Lock is one turn's list of holders.
type Lock struct {
	Vault Vault
	Path  string
}

// lockFormat is the version of the object in Vault.
const lockFormat = 1

type lockObject struct {
	Version int          `json:"version"`
	Holders []turn.Claim `json:"holders"`
}

// Holders reads who has a place.
func (l Lock) Holders(ctx context.Context) ([]turn.Claim, error) {
	holders, _, err := l.read(ctx)
	return holders, err
}

func (l Lock) read(ctx context.Context) (holders []turn.Claim, version int64, err error) {
	text, version, err := l.Vault.ReadVersioned(ctx, l.Path)
	if err != nil || text == nil {
		return nil, version, err
	}
	var object lockObject
	if json.Unmarshal(text, &object) != nil || object.Version != lockFormat {
		return nil, 0, fmt.Errorf("%s holds something other than a lock that this pullet knows, and is left alone", l.Path)
	}
	return object.Holders, version, nil
}

// change reads the holders and, if edit says so, writes what it makes of them: again if another host came between.
// It gives the holders as they are afterwards.
func (l Lock) change(ctx context.Context, edit func([]turn.Claim) (after []turn.Claim, write bool, err error)) ([]turn.Claim, error) {
	const attempts = 20 // each one that fails means that another host's succeeded
	for range attempts {
		before, version, err := l.read(ctx)
		if err != nil {
			return nil, err
		}
		after, write, err := edit(slices.Clone(before))
		if err != nil || !write {
			return before, err
		}
		text, err := json.Marshal(lockObject{lockFormat, append([]turn.Claim{}, after...)}) // a list, never null
		if err != nil {
			return nil, err
		}
		swapped, err := l.Vault.Swap(ctx, l.Path, text, version)
		if err != nil || swapped {
			return after, err
		}
	}
	return nil, fmt.Errorf("%s changed under each of %d attempts to write it", l.Path, attempts)
}

// Release takes a host off the list, if it is there.
func (l Lock) Release(ctx context.Context, host string) error {
	_, err := l.change(ctx, func(holders []turn.Claim) ([]turn.Claim, bool, error) {
		held := Holds(holders, host)
		return slices.DeleteFunc(holders, func(c turn.Claim) bool { return c.Host == host }), held, nil
	})
	return err
}

// Holds reports whether a host is among the holders.
func Holds(holders []turn.Claim, host string) bool {
	return slices.ContainsFunc(holders, func(c turn.Claim) bool { return c.Host == host })
}
