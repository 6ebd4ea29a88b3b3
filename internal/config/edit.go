package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/internal/sys/strictyaml"
)

// SetNoop sets the key noop in a config file, and leaves every other byte as it is.
func SetNoop(path string, noop bool) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}

	setting := regexp.MustCompile(`(?m)^(\x{feff}?noop[ \t]*:)[ \t]*[^\s#]*`)
	if setting.Match(text) {
		text = setting.ReplaceAll(text, fmt.Appendf(nil, "$1 %t", noop))
	} else {
		text = fmt.Appendf(bytes.TrimRight(text, "\n"), "\nnoop: %t\n", noop)
	}

	// A file in another style of YAML could come out meaning something else.
	edited := Default()
	if err := strictyaml.Decode(path, text, edited); err != nil || edited.Noop != noop {
		return fmt.Errorf("cannot edit %s: set 'noop: %t' in it, on a line of its own, and try again", path, noop)
	}
	return atomicfile.Write(path, text, info.Mode().Perm())
}
