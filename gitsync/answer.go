package gitsync

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/pullet/gitsync/internal/blobs"
	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/peers"
	"example.com/pullet/gitsync/internal/store"
)

const opWish = "wish"

// MaxAnswer is the most bytes that Answer gives.
const MaxAnswer = peers.MaxAnswer

// Answer serves what another host asked through Fleet.Ask. It may run beside anything. With no relay named, it serves nothing.
func (s *Source) Answer(ctx context.Context, from string, request []byte) ([]byte, error) {
	if s.options.Fleet == nil || len(s.options.Fleet.Relays()) == 0 {
		return nil, errors.New("this host names no relay, so it shares no code")
	}
	var r struct {
		peers.Request
		wish
	}
	if err := json.Unmarshal(request, &r); err != nil {
		return nil, fmt.Errorf("the request cannot be read: %w", err)
	}
	if r.Op != opWish {
		return s.exchange.Answer(ctx, from, r.Request)
	}
	relay := s.relay.Load()
	if relay == nil {
		return nil, errors.New("this host is not acting as a relay")
	}
	return nil, relay.take(r.wish)
}

// library shows peers a host's stores and archives, and those that it keeps as a relay.
type library struct{ *Source }

func (l library) sources() []*Source {
	if relay := l.relay.Load(); relay != nil {
		return []*Source{relay.source, l.Source}
	}
	return []*Source{l.Source}
}

func (l library) Blobs() []blobs.Dir {
	dirs := []blobs.Dir{l.blobs()}
	if relay := l.relay.Load(); relay != nil {
		dirs = append(dirs, relay.source.blobs())
	}
	return dirs
}

func (s *Source) blobs() blobs.Dir { return blobs.Dir(s.path(blobsDir)) }

// storeNamed gives nil unless the name, which is a peer's, is that of a store.
func (s *Source) storeNamed(name string) *store.Store {
	if opened, ok := s.localStores.Load(name); ok {
		return opened.(*store.Store)
	}
	if name == "" || strings.Trim(name, "0123456789abcdef") != "" {
		return nil
	}
	found := &store.Store{Dir: s.path(storesDir, name)}
	if _, err := os.Stat(found.Dir); err != nil {
		return nil
	}
	return found
}

// asRelay marks the name of a store that a host keeps as a relay.
const asRelay = "relay/"

func (l library) Holding(ctx context.Context, hint string, commit plumbing.Hash) string {
	for _, source := range l.sources() {
		// A store is named after its address, which hosts may write differently.
		names, prefix := []string{hint, filepath.Base(source.control.Dir)}, ""
		if source != l.Source {
			names, prefix = append(names, source.storeNames()...), asRelay
		}
		for _, name := range names {
			if found := source.storeNamed(name); found != nil && found.Holds(ctx, commit) {
				return prefix + name
			}
		}
	}
	return ""
}

func (s *Source) storeNames() []string {
	names := s.namesIn(storesDir)
	for name := range s.localStores.Range {
		names = append(names, name.(string))
	}
	return names
}

func (l library) Read(ctx context.Context, name string, use func(*objects.DB) error) error {
	source := l.Source
	name, isRelays := strings.CutPrefix(name, asRelay)
	if isRelays {
		source = l.sources()[0]
	}
	found := source.storeNamed(name)
	if found == nil {
		return errors.New("this host has no such store")
	}
	return found.Read(ctx, use)
}
