package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/sys/proc"
)

// configure applies the defaults of an environment's folder, then its environment.conf.
func (e *Environment) configure(dir string) error {
	e.Dir = absolute([]string{dir})[0]
	if info, err := os.Stat(e.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("Could not find a directory environment at %s", dir)
	}
	e.Environmentpath = cmp.Or(e.Environmentpath, filepath.Dir(e.Dir))
	e.Manifest = filepath.Join(e.Dir, "manifests")
	e.Modulepath = append([]string{filepath.Join(e.Dir, "modules")}, e.Basemodulepath...)

	path := filepath.Join(e.Dir, "environment.conf")
	text, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	src := &diag.Source{Path: path, Text: strings.TrimPrefix(text, "\uFEFF")}
	at, ignoring := diag.Pos{Src: src}, false
	seen := map[string]bool{}
	for line := range strings.Lines(src.Text) {
		at.Line++
		line = strings.TrimSpace(line)
		key, value, assigns := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[' && !assigns:
			ignoring = line != "[main]"
			if ignoring {
				e.Warnings = append(e.Warnings, fmt.Sprintf("Environment conf may not have sections: %s is ignored %s", line, at))
			}
		case !assigns || !isSettingName(key):
			return diag.Errorf(at, "Could not match line %s", line)
		case ignoring:
		case seen[key]:
			e.Warnings = append(e.Warnings, fmt.Sprintf("environment.conf sets %s again, and the first counts %s", key, at))
		default:
			seen[key] = true
			if err := e.set(key, unquote(strings.TrimSpace(value)), at); err != nil {
				return err
			}
		}
	}
	return nil
}

func isSettingName(key string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func unquote(value string) string {
	if len(value) >= 2 && value[0] == value[len(value)-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : len(value)-1]
	}
	return value
}

func (e *Environment) set(key, value string, at diag.Pos) (err error) {
	switch key {
	case "manifest":
		value, err = e.expand(value, at)
		e.Manifest = e.inside(value)
	case "modulepath":
		value, err = e.expand(value, at)
		e.Modulepath = nil
		for _, entry := range filepath.SplitList(value) {
			e.Modulepath = append(e.Modulepath, e.glob(entry)...)
		}
	case "config_version":
		e.ConfigVersion = value
	case "environment_data_provider":
		e.DataProvider = value
	case "environment_timeout", "static_catalogs", "rich_data": // these steer a server
	default:
		e.Warnings = append(e.Warnings, fmt.Sprintf("Invalid settings in environment.conf: the unknown setting '%s' is ignored %s", key, at))
	}
	return err
}

func (e *Environment) inside(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.Dir, path)
}

// glob gives the folders that one entry of a module path stands for.
func (e *Environment) glob(entry string) []string {
	if entry == "" {
		return nil
	}
	if !strings.ContainsAny(entry, "*?[{") {
		return []string{e.inside(entry)}
	}
	base, pattern := doublestar.SplitPattern(entry)
	base = e.inside(base)
	matches, _ := doublestar.Glob(os.DirFS(base), pattern) // a malformed pattern matches nothing
	var folders []string
	for _, match := range matches {
		if info, err := os.Stat(filepath.Join(base, match)); err == nil && info.IsDir() {
			folders = append(folders, filepath.Join(base, match))
		}
	}
	return folders
}

// Variables are the settings that environment.conf may interpolate.
func (e *Environment) Variables() map[string]string {
	layout := settings.Packaged()
	return map[string]string{
		"basemodulepath":  strings.Join(e.Basemodulepath, ":"),
		"environment":     e.Name,
		"environmentpath": e.Environmentpath,
		"codedir":         layout.Codedir,
		"confdir":         layout.Confdir,
		"vardir":          layout.Vardir,
	}
}

func (e *Environment) expand(value string, at diag.Pos) (expanded string, err error) {
	variables := e.Variables()
	expanded = os.Expand(value, func(name string) string {
		text, ok := variables[name]
		if !ok {
			err = diag.Errorf(at, "Could not find value for $%s", name)
		}
		return text
	})
	return expanded, err
}

// Version runs the config_version command. The settings reach the shell as
// variables, so that no folder's or branch's name is ever read as code.
func (e *Environment) Version(ctx context.Context) (string, error) {
	command, env := e.ConfigVersion, os.Environ()
	if !strings.ContainsAny(command[:1], `/$"'`) {
		command = "./" + command
	}
	for name, value := range e.Variables() {
		env = append(env, name+"="+value)
	}
	result, err := proc.Run(ctx, proc.Command{Argv: []string{"/bin/sh", "-c", command}, Dir: e.Dir, Env: env, Timeout: 30 * time.Second})
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("it returned %d: %.200s", result.Code, strings.TrimSpace(string(result.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("Execution of config_version command `%s` failed: %w", e.ConfigVersion, err)
	}
	return strings.TrimSpace(string(result.Stdout)), nil
}
