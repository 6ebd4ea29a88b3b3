package applier

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
)

const (
	journalVersion = 1
	// longJournal is the length from which a run appends amendments to a second file, since
	// writing a long list again for each change would cost its square. The run's end folds them in.
	longJournal = 64
)

type journalFile struct {
	Version int      `json:"version"`
	Owed    []string `json:"owed"`
}

// amendment is one line of the second file.
type amendment struct {
	Version   int      `json:"version"`
	Resources []string `json:"resources"`
	Owed      bool     `json:"owed"`
}

func (t *Transaction) amendmentsPath() string { return t.options.Journal + ".more" }

// readJournal gives what earlier runs left owing.
func (t *Transaction) readJournal() map[string]bool {
	var file journalFile
	err := atomicfile.ReadJSON(t.options.Journal, journalVersion, &file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.options.Log.Printf(diag.Warning, "Refreshes that an earlier run owed may be lost: %v", err)
	}
	owed := make(map[string]bool, len(file.Owed))
	for _, key := range file.Owed {
		owed[key] = true
	}

	amendments, err := os.ReadFile(t.amendmentsPath())
	t.journal.amended = err == nil
	for line := range bytes.Lines(amendments) {
		var a amendment
		if json.Unmarshal(line, &a) != nil {
			continue // a crash cut it short, so its change was never made
		}
		for _, key := range a.Resources {
			if a.Owed {
				owed[key] = true
			} else {
				delete(owed, key)
			}
		}
	}
	return owed
}

// amendJournal makes it durable that some refreshes are now owed, or no longer.
func (t *Transaction) amendJournal(keys []string, owed bool) {
	if len(keys) == 0 {
		return
	}
	// Once there are amendments, they stay in use: a crash between a save and their removal would bring old ones back.
	if t.journal.amended || len(t.journal.owed) >= longJournal {
		t.journal.amended = true
		if t.appendAmendment(amendment{journalVersion, keys, owed}) == nil {
			return
		}
	}
	t.saveJournal()
}

func (t *Transaction) appendAmendment(a amendment) error {
	line, err := json.Marshal(a)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(t.amendmentsPath(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(append([]byte("\n"), line...)) // on a line of its own, even after one that was cut short
	return errors.Join(err, f.Sync(), f.Close(), atomicfile.SyncDir(filepath.Dir(t.options.Journal)))
}

// saveJournal writes the whole list. It only warns of a failure: a host with a full disk must still be enforced.
func (t *Transaction) saveJournal() {
	err := os.MkdirAll(filepath.Dir(t.options.Journal), 0o700)
	if err == nil {
		err = atomicfile.WriteJSON(t.options.Journal, journalFile{journalVersion, t.journal.refs()})
	}
	if err != nil {
		t.options.Log.Printf(diag.Warning, "Could not record the refreshes that are owed: %v", err)
		return
	}
	if t.journal.amended {
		_ = os.Remove(t.amendmentsPath()) // if it stays, it says nothing new
		t.journal.amended = false
	}
}
