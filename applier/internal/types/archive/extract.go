package archive

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// expand unpacks the archive: in process, unless the manifest gives a command or flags.
func (a *archive) expand(ctx context.Context, h *host.Host) error {
	if a.into == "" {
		return errors.New("missing archive extract_path")
	}
	folder, err := host.Locate(a.into, true)
	if err == nil {
		defer folder.Close()
		_, err = folder.Stat()
	}
	if err != nil {
		return err
	}
	file, err := host.OpenFile(a.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	user, group := a.decl.String("user"), a.decl.String("group")
	if user != "" || group != "" {
		if err := file.Chmod(0o644); err != nil {
			return err
		}
	}
	kind := formatOf(a.path)
	if kind != unknownFormat && !a.decl.Has("extract_command") {
		if err := inspect(ctx, file, kind); err != nil {
			return fmt.Errorf("Could not extract %s: %w", a.path, err)
		}
	}
	if kind == unknownFormat || a.decl.Has("extract_command") || a.decl.Has("extract_flags") {
		script, err := a.script()
		if err == nil {
			_, err = h.Output(ctx, host.Command{
				Argv: []string{"/bin/sh", "-c", script}, Dir: a.into, User: user, Group: group, Combine: true, Timeout: commandTimeout,
				Secret: a.decl.Sensitive("extract_command") || a.decl.Sensitive("extract_flags"),
			})
		}
		return err
	}
	defer h.Changed()
	var owner func(*tar.Header) (int, int)
	if uid, _ := h.UID(user); os.Geteuid() == 0 && (user == "" || uid == 0) {
		owner = func(m *tar.Header) (int, int) { return localID(h.UID, m.Uname, m.Uid), localID(h.GID, m.Gname, m.Gid) }
	}
	dir := folder.Path
	if kind == singleFormat {
		dir = filepath.Dir(a.path) // as gunzip does, it takes the archive's place
	}
	if err := h.AsUser(user, group, func() error { return unpack(ctx, file, kind, dir, owner) }); err != nil {
		return fmt.Errorf("Could not extract %s: %w", a.path, err)
	}
	if kind == singleFormat {
		return h.Remove(a.path)
	}
	return nil
}

// localID goes by the owner's name if this host knows it, as tar does.
func localID(lookup func(string) (int, bool), name string, fallback int) int {
	if id, ok := lookup(name); ok {
		return id
	}
	return fallback
}

// script is the shell command that the module would run. The manifest's command and flags are shell text; the path is quoted.
func (a *archive) script() (string, error) {
	path := "'" + strings.ReplaceAll(a.path, "'", `'\''`) + "'"
	flags := func(program, usual string) string {
		v := a.decl.Value("extract_flags")
		if byProgram, ok := v.(*pcore.Hash); ok {
			v, _ = byProgram.Field(program)
		}
		if text, ok := resource.Text(v); ok {
			return " " + text + " "
		}
		return " " + usual + " "
	}
	switch command := a.decl.String("extract_command"); {
	case strings.Contains(command, "%s"):
		return strings.NewReplacer("%%", "%", "%s", path).Replace(command), nil
	case command != "":
		return command + flags("", "") + path, nil
	case endsIn(a.path, ".tar"):
		return "tar" + flags("tar", "xf") + path, nil
	case endsIn(a.path, ".tgz", ".tar.gz"):
		return "tar" + flags("tar", "xzf") + path, nil
	case endsIn(a.path, ".tbz", ".tar.bz2"):
		return "tar" + flags("tar", "xjf") + path, nil
	case endsIn(a.path, ".txz", ".tar.xz"):
		return "unxz" + flags("unxz", "-dc") + path + " | tar" + flags("tar", "xf") + "-", nil
	case endsIn(a.path, ".tar.Z"):
		return "uncompress -c " + path + " | tar" + flags("tar", "xf") + "-", nil
	case endsIn(a.path, ".gz"):
		return "gunzip" + flags("gunzip", "-d") + path, nil
	case endsIn(a.path, ".bz2"):
		return "bunzip2" + flags("bunzip2", "-d") + path, nil
	case formatOf(a.path) == zipFormat:
		return "unzip" + flags("zip", "-o") + path, nil
	}
	return "", fmt.Errorf("Unknown filetype: %s", a.path)
}
