package drift

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Folders are watched, not files, so that a file which is replaced or made anew is still seen.
// Writes are not asked for, only their end: that is how a slow writer is waited for.
const (
	nameEvents    = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	contentEvents = nameEvents | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB
)

// fileWatch is the Watcher's state for paths.
type fileWatch struct {
	inotify  *os.File // nil until a path is watched
	fd       int
	opened   chan *os.File
	addWatch func(fd int, path string, mask uint32) (int, error) // a test cannot make the kernel run out

	byPath  map[string][]*place // a link's place is also under the path that it leads to
	above   map[string]uint32   // every folder above one of those paths, and the events that matter in it
	trees   []*place            // the places below a path
	folders map[int32][]string  // by watch; a folder has several names if links lead to it

	rewatch      bool // a folder has come or gone
	closed       bool
	lastMove     event // what left a folder last, which the next event may bring back
	overflowed   bool
	lastOverflow time.Time
}

// look is enough of a place's state to tell that it has changed.
type look struct {
	taken     bool
	inTransit bool
	unit      string
	file, end fileLook // of the path, and of what it links to
}

type fileLook struct {
	inode          uint64
	mode, uid, gid uint32
	size           int64
	changed        unix.Timespec
}

func lookAtPath(path string) look {
	l := look{taken: true, file: lookWith(unix.Lstat, path)}
	if l.file.is(unix.S_IFLNK) {
		l.end = lookWith(unix.Stat, path)
	}
	return l
}

func lookWith(stat func(string, *unix.Stat_t) error, path string) fileLook {
	var st unix.Stat_t
	_ = stat(path, &st) // what is missing has the zero look
	l := fileLook{inode: st.Ino, mode: st.Mode, uid: st.Uid, gid: st.Gid}
	if !l.is(unix.S_IFDIR) { // a folder's time moves with its content
		l.size, l.changed = st.Size, st.Ctim
	}
	return l
}

func (l fileLook) is(kind uint32) bool { return l.mode&unix.S_IFMT == kind }

// indexFiles works out which folders to watch.
func (w *Watcher) indexFiles() {
	f := &w.files
	f.byPath = make(map[string][]*place, len(w.places))
	f.above = map[string]uint32{}
	f.trees = nil
	add := func(path string, p *place) {
		f.byPath[path] = append(f.byPath[path], p)
		dir := filepath.Dir(path)
		f.above[dir] = contentEvents
		for dir != "/" && f.above[filepath.Dir(dir)] == 0 {
			dir = filepath.Dir(dir)
			f.above[dir] = nameEvents
		}
	}
	for _, p := range w.places {
		switch {
		case p.unit != "":
		case p.below:
			f.trees = append(f.trees, p)
		default:
			add(p.path, p)
			if end := linkedFile(p.path); end != "" {
				add(end, p)
			}
		}
	}
}

// linkedFile gives the path that a link leads to, or "" for anything else.
func linkedFile(path string) string {
	if !lookWith(unix.Lstat, path).is(unix.S_IFLNK) {
		return ""
	}
	end, _ := filepath.EvalSymlinks(path)
	return end
}

// watchFolders watches each wanted folder that exists now, and no other.
func (w *Watcher) watchFolders() {
	f := &w.files
	f.rewatch = false
	if f.closed || len(f.above) == 0 && f.inotify == nil {
		return
	}
	if err := f.open(); err != nil {
		w.hooks.Trouble(FilesUnwatched, fmt.Errorf("cannot watch files (%w), so only full runs mend them; see fs.inotify.max_user_instances", err))
		return
	}
	before := f.folders
	f.folders = make(map[int32][]string, len(before))
	var trouble error
	watch := func(dir string, events uint32) {
		id, err := f.addWatch(f.fd, dir, events|unix.IN_ONLYDIR|unix.IN_MASK_ADD|unix.IN_EXCL_UNLINK)
		switch {
		case err == nil && !slices.Contains(f.folders[int32(id)], dir):
			f.folders[int32(id)] = append(f.folders[int32(id)], dir)
		case errors.Is(err, unix.ENOSPC):
			trouble = errors.New("watches have run out, so only full runs mend some files; raise fs.inotify.max_user_watches")
		case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
			// The folder above it tells when it is made.
		case err != nil && events == contentEvents && trouble == nil:
			trouble = fmt.Errorf("cannot watch %s (%w), so only full runs mend what is in it", dir, err)
		}
	}
	for dir, events := range f.above {
		watch(dir, events)
	}
	for _, tree := range f.trees {
		for _, dir := range tree.folders() {
			watch(dir, contentEvents)
		}
	}
	for id := range before {
		if f.folders[id] == nil {
			_, _ = unix.InotifyRmWatch(f.fd, uint32(id)) // it may have gone with its folder
		}
	}
	w.hooks.Trouble(FilesUnwatched, trouble)
}

func (w *Watcher) closeFiles() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files.closed = true
	if w.files.inotify != nil {
		_ = w.files.inotify.Close()
	}
}

func (f *fileWatch) open() error {
	if f.inotify != nil {
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return err
	}
	f.fd, f.inotify = fd, os.NewFile(uintptr(fd), "inotify")
	f.opened <- f.inotify
	return nil
}

// folders lists the folders of a place below a path.
func (p *place) folders() (dirs []string) {
	_ = filepath.WalkDir(p.path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // a run reports what cannot be read
		}
		if path != p.path && !p.covers(path) {
			return fs.SkipDir
		}
		dirs = append(dirs, path)
		return nil
	})
	return dirs
}

// covers reports whether a path counts as part of a place below a path.
func (p *place) covers(path string) bool {
	relative, below := strings.CutPrefix(path, strings.TrimSuffix(p.path, "/")+"/")
	return below && slices.ContainsFunc(p.reaches, func(reaches func(string) bool) bool { return reaches(relative) })
}

// catchUp takes the first look at each new path, which someone may have changed since the run checked it.
func (w *Watcher) catchUp() {
	for _, p := range w.places {
		if p.unit != "" || p.below || p.seen.taken {
			continue
		}
		p.seen = lookAtPath(p.path)
		if time.Unix(p.seen.file.changed.Unix()).After(w.lastKnown(p)) {
			p.suspect = true
			w.disturb(p, unknown)
		}
	}
}

// hasStrays reports whether anything that turned up below a path is still there, and is not a place of its own by now.
func (w *Watcher) hasStrays(p *place) bool {
	return len(p.strays) >= mostStrays || slices.ContainsFunc(p.strays, func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil && w.files.byPath[path] == nil
	})
}

// mostStrays is how many are remembered. With more, the place is checked in any case.
const mostStrays = 32

// reportOverflow asks for a full run, or gives the time at which it may. A full run can cause an overflow itself.
func (w *Watcher) reportOverflow(now time.Time) (later time.Time) {
	const gap = 30 * time.Second
	f := &w.files
	if allowed := f.lastOverflow.Add(gap); now.Before(allowed) {
		return allowed
	}
	f.overflowed, f.lastOverflow = false, now
	w.hooks.Overflowed()
	return time.Time{}
}

// event is one of inotify's.
type event struct {
	watch        int32
	mask, cookie uint32
	name         string
}

func (e event) has(mask uint32) bool { return e.mask&mask != 0 }

func (w *Watcher) listenToFiles(ctx context.Context) {
	var inotify *os.File
	select {
	case inotify = <-w.files.opened:
	case <-ctx.Done():
		return
	}
	stop := context.AfterFunc(ctx, func() { _ = inotify.SetReadDeadline(time.Now()) })
	defer stop()
	buffer := make([]byte, 16<<10)
	for {
		n, err := inotify.Read(buffer)
		if err != nil {
			return
		}
		w.mu.Lock()
		for _, e := range parseEvents(buffer[:n]) {
			w.hear(e)
		}
		w.mu.Unlock()
	}
}

func parseEvents(data []byte) (events []event) {
	for len(data) >= unix.SizeofInotifyEvent {
		field := func(i int) uint32 { return binary.NativeEndian.Uint32(data[4*i:]) }
		end := int(min(unix.SizeofInotifyEvent+uint64(field(3)), uint64(len(data))))
		name := unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end])
		events = append(events, event{watch: int32(field(0)), mask: field(1), cookie: field(2), name: name})
		data = data[end:]
	}
	return events
}

func (w *Watcher) hear(e event) {
	f := &w.files
	if e.has(unix.IN_Q_OVERFLOW) {
		f.overflowed = true
		w.stir()
		return
	}
	// An editor moves a file to its name and a tilde, and then writes a new one.
	movedAside := e.has(unix.IN_MOVED_TO) && e.cookie == f.lastMove.cookie && e.name == f.lastMove.name+"~"
	if e.has(unix.IN_MOVED_FROM) {
		f.lastMove = e
	}
	for _, dir := range f.folders[e.watch] {
		if movedAside {
			for _, p := range f.byPath[filepath.Join(dir, f.lastMove.name)] {
				w.disturb(p, begun)
			}
		}
		w.hearOfPath(filepath.Join(dir, e.name), e)
	}
}

func (w *Watcher) hearOfPath(path string, e event) {
	f := &w.files
	for _, p := range f.byPath[path] {
		w.disturb(p, writingOf(path, e))
	}

	// A folder that comes or goes takes all that is below it along, with no word of each.
	if f.above[path] != 0 && e.has(nameEvents|unix.IN_UNMOUNT) {
		for below, places := range f.byPath {
			if strings.HasPrefix(below, path+"/") {
				for _, p := range places {
					w.disturb(p, unknown)
				}
			}
		}
		f.rewatch = true
	}
	if f.byPath[path] != nil && e.has(unix.IN_ISDIR) && e.has(nameEvents) {
		f.rewatch = true // it may be in a tree
	}

	if f.byPath[path] != nil || e.has(unix.IN_DELETE|unix.IN_MOVED_FROM) {
		return
	}
	for _, tree := range f.trees {
		if !tree.covers(path) {
			continue
		}
		if len(tree.strays) < mostStrays && !slices.Contains(tree.strays, path) {
			tree.strays = append(tree.strays, path)
		}
		f.rewatch = f.rewatch || e.has(unix.IN_ISDIR)
		w.disturb(tree, unknown)
	}
}

func writingOf(path string, e event) writing {
	switch {
	case e.has(unix.IN_CLOSE_WRITE | unix.IN_MOVED_TO | unix.IN_DELETE):
		return ended
	case e.has(unix.IN_CREATE) && isFreshFile(path):
		return begun
	}
	return unknown
}

// isFreshFile is false for a link of either kind and for a folder, which no one goes on to write and close.
func isFreshFile(path string) bool {
	var st unix.Stat_t
	return unix.Lstat(path, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG && st.Nlink == 1
}
