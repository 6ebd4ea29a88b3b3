package host

import (
	"errors"
	"io/fs"
	"os"
)

// promptWrites is how often a run writes one file before it starts to gather edits. Each write costs as much
// as the whole file, so a thousand new lines, written one by one, would cost a thousand times too much.
const promptWrites = 16

// draft is a file that resources edit in turn, in its parsed form.
type draft struct {
	kind   any    // of value
	value  any    // nil once it may differ from the file
	text   string // what the file held when it was last read or written
	seen   int    // the Host's generation at that time
	writes int

	write   func() error // set while edits are held back
	file    fs.FileInfo  // what they are to be written over
	failure error        // of a write that CommitDrafts has yet to report
}

// OpenDraft gives the parsed form of a file, which is shared by all who give the same name and kind, a key of the caller's
// own type. It is parsed again only when the text has changed. Whoever changes the value must call SaveDraft at once.
func OpenDraft[T any](h *Host, name string, kind any, load func() (string, error), parse func(text string) T) (T, error) {
	d := h.drafts[name]
	if d == nil {
		d = &draft{}
		if h.drafts == nil {
			h.drafts = map[string]*draft{}
		}
		h.drafts[name] = d
	}
	usable := d.value != nil && d.kind == kind
	if usable && (d.write != nil || d.seen == h.generation) {
		return d.value.(T), nil
	}
	h.writeHeldOver(name)
	text, err := load()
	if err != nil {
		var none T
		return none, err
	}
	if d.value == nil || d.kind != kind || d.text != text {
		d.kind, d.value, d.text = kind, parse(text), text
	}
	d.seen = h.generation
	return d.value.(T), nil
}

// ReadText is ReadFile for OpenDraft, where a missing file is an empty one.
func (h *Host) ReadText(path string) (string, error) {
	data, err := h.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// SaveDraft writes a draft that has been changed. Once a run has written the file often, and if the
// engine allows, that is held back until CommitDrafts, and done once for all the edits since.
func (h *Host) SaveDraft(name string, render func() (string, error), store func(text string) error) error {
	d := h.drafts[name]
	write := func() error {
		text, err := render()
		if err == nil {
			err = store(text)
		}
		if err != nil {
			d.value = nil
			return err
		}
		d.text = text
		d.writes++
		return nil
	}
	mayHold := d.writes >= promptWrites && h.Hold != nil && h.Hold(name)
	if !mayHold {
		d.write = nil // this write takes any earlier edits along
		return write()
	}
	if d.write == nil {
		d.file, _ = os.Stat(name)
		h.held = append(h.held, name)
	}
	d.write = write
	return nil
}

// Saved reports whether this run has written a draft yet.
func (h *Host) Saved(name string) bool { return h.drafts[name] != nil && h.drafts[name].writes > 0 }

// writeHeldOver writes what is held for a file that is about to be read, under this name or through a link.
func (h *Host) writeHeldOver(name string) {
	if len(h.held) == 0 {
		return
	}
	file, _ := os.Stat(name)
	for _, held := range h.held {
		if d := h.drafts[held]; held == name || os.SameFile(file, d.file) {
			d.writeHeld()
		}
	}
}

func (d *draft) writeHeld() {
	if write := d.write; write != nil {
		d.write = nil
		if err := write(); err != nil {
			d.failure = err
		}
	}
}

// CommitDrafts writes all that is held back, and gives the errors by the name of the draft.
func (h *Host) CommitDrafts() map[string]error {
	failures := map[string]error{}
	for _, name := range h.held {
		d := h.drafts[name]
		d.writeHeld()
		if d.failure != nil {
			failures[name] = d.failure
			d.failure = nil
		}
	}
	h.held = nil
	return failures
}
