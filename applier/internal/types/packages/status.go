package packages

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const dpkgDir = "/var/lib/dpkg"

// deb is the fields that we need of one stanza of dpkg's status file. Its buffers are reused.
type deb struct{ name, arch, status, version, provides []byte }

func (d *deb) state() state {
	s := state{name: string(d.name)}
	want, rest, _ := strings.Cut(string(d.status), " ")
	_, status, _ := strings.Cut(rest, " ")
	s.held = want == "hold"
	switch status {
	case "not-installed":
	case "config-files", "half-installed", "unpacked", "half-configured":
		s.remains = true
	default:
		s.versions = []string{string(d.version)}
	}
	return s
}

// scanStatus calls visit for each stanza, and allocates nothing for one that visit passes over.
func scanStatus(r io.Reader, visit func(*deb)) error {
	var d deb
	finish := func() {
		if len(d.name) > 0 {
			visit(&d)
		}
		d = deb{d.name[:0], d.arch[:0], d.status[:0], d.version[:0], d.provides[:0]}
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 32<<10), 16<<20)
	for lines.Scan() {
		line := lines.Bytes()
		if len(line) == 0 {
			finish()
			continue
		}
		if line[0] == ' ' {
			continue
		}
		key, value, _ := bytes.Cut(line, []byte(": "))
		switch string(key) {
		case "Package":
			d.name = append(d.name[:0], value...)
		case "Architecture":
			d.arch = append(d.arch[:0], value...)
		case "Status":
			d.status = append(d.status[:0], value...)
		case "Version":
			d.version = append(d.version[:0], value...)
		case "Provides":
			d.provides = append(d.provides[:0], value...)
		}
	}
	finish()
	return lines.Err()
}

// scanDatabase reads the status file, then the journal that an interrupted dpkg leaves, which overrides it.
func scanDatabase(dir string, visit func(*deb)) error {
	journal, _ := filepath.Glob(dir + "/updates/[0-9]*")
	for i, path := range append([]string{dir + "/status"}, journal...) {
		f, err := os.Open(path)
		if i > 0 && errors.Is(err, os.ErrNotExist) {
			continue // a running dpkg has just folded it in
		} else if err != nil {
			return err
		}
		if err := errors.Join(scanStatus(f, visit), f.Close()); err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
	}
	return nil
}

// debIndex is what the database says of some names.
type debIndex map[string]*debEntry

type debEntry struct {
	byArch     map[string]state
	providedBy *state // an installed package that has the name in its Provides
}

func indexDebs(dir string, names []string) (debIndex, error) {
	index := make(debIndex, len(names))
	for _, name := range names {
		name, _, _ = strings.Cut(name, ":")
		index[name] = &debEntry{}
	}
	return index, scanDatabase(dir, func(d *deb) {
		if e := index[string(d.name)]; e != nil {
			if e.byArch == nil {
				e.byArch = map[string]state{}
			}
			e.byArch[string(d.arch)] = d.state()
		}
		for name := range bytes.SplitSeq(d.provides, []byte(", ")) {
			if e := index[string(name)]; e != nil && e.providedBy == nil {
				if s := d.state(); len(s.versions) > 0 {
					e.providedBy = &s
				}
			}
		}
	})
}

// find takes "name" or "name:arch". Of several architectures, one that is installed counts.
func (index debIndex) find(name string, virtual bool) state {
	bare, arch, qualified := strings.Cut(name, ":")
	e := index[bare]
	found := e.byArch[arch]
	if !qualified {
		for _, arch := range slices.Sorted(maps.Keys(e.byArch)) {
			if len(found.versions) == 0 {
				found = e.byArch[arch]
			}
		}
	}
	if len(found.versions) == 0 && virtual && e.providedBy != nil {
		return *e.providedBy
	}
	found.name = name
	return found
}

func allDebs() (states []state, err error) {
	err = scanDatabase(dpkgDir, func(d *deb) {
		if s := d.state(); len(s.versions) > 0 || s.remains {
			states = append(states, s)
		}
	})
	return states, err
}
