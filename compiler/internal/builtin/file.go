package builtin

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/puppet/pcore"
)

// maxFileSize keeps a device or a huge file from exhausting memory.
const maxFileSize = 256 << 20

var findForms = []Form{{Params: "String *$paths"}, {Params: "Array[String] *$paths_array"}}

var fileFuncs = []Func{
	{Name: "file", Params: "Any +$paths", Legacy: true, Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		path, _ := folder("files").find(c, args)
		if path == pcore.Undef {
			return nil, fmt.Errorf("Could not find any files from %s", join(args, ", "))
		}
		return asString(readFile(c, text(path)))
	}},
	{Name: "binary_file", Params: "String $path", Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		path, _ := folder("files").find(c, args)
		if path == pcore.Undef {
			return nil, fmt.Errorf("binary_file(): The given file '%s' does not exist", args[0])
		}
		content, err := readFile(c, text(path))
		return pcore.Binary(content), err
	}},
	{Name: "find_file", Forms: findForms, Run: folder("files").find},
	{Name: "find_template", Forms: findForms, Run: folder("templates").find},
	{
		Name:  "module_directory",
		Forms: []Form{{Params: "String *$names"}, {Params: "Array[String] *$names"}},
		Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
			for _, name := range pcore.Flatten(args...) {
				if dir, ok := moduleDir(c.Scope.World(), text(name)); ok {
					return pcore.String(dir), nil
				}
			}
			return pcore.Undef, nil
		},
	},
	{Name: "generate", Params: "Any $command, Any *$arguments", Legacy: true, Run: generate},
}

func moduleDir(world *call.World, name string) (string, bool) {
	for _, module := range world.Modules {
		if module.Name == name {
			return module.Dir, true
		}
	}
	return "", false
}

// folder is the part of a module in which "module/name" is looked for.
type folder string

// find gives the path of the first reference that exists, or undef.
func (f folder) find(c *call.Call, references []pcore.Value) (pcore.Value, error) {
	world := c.Scope.World()
	for _, reference := range pcore.Flatten(references...) {
		path := text(reference)
		if !filepath.IsAbs(path) {
			module, name, named := strings.Cut(path, "/")
			dir, known := moduleDir(world, module)
			if !named || !known {
				continue
			}
			path = dir + "/" + string(f) + "/" + name
		}
		world.Host.Note(input.Presence, path)
		if _, err := os.Stat(path); err == nil {
			return pcore.String(path), nil
		}
	}
	return pcore.Undef, nil
}

func readFile(c *call.Call, path string) (string, error) {
	c.Scope.World().Host.Note(input.File, path)
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", fmt.Errorf("Is a directory @ io_fread - %s", path)
	} else if err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return "", fmt.Errorf("%s is a named pipe, not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(file, maxFileSize+1)); err != nil {
		return "", err
	}
	if content.Len() > maxFileSize {
		return "", fmt.Errorf("%s is too large: the limit is %d MiB", path, maxFileSize>>20)
	}
	return content.String(), nil
}

func generate(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-/_.+"
	var argv []string
	for _, v := range pcore.Flatten(args...) {
		argv = append(argv, pcore.RubyString(v))
	}
	switch program := text(args[0]); {
	case !filepath.IsAbs(program):
		return nil, errors.New("Generators must be fully qualified")
	case strings.Trim(strings.ToLower(program), allowed) != "":
		return nil, errors.New("Generators can only contain alphanumerics, file separators, and dashes")
	case strings.Contains(program, ".."):
		return nil, errors.New("Can not use generators with '..' in them.")
	}
	output, err := c.Scope.World().Host.Run(argv)
	if err != nil {
		if _, err := os.Stat(filepath.Dir(argv[0])); errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("Working directory %s does not exist!", filepath.Dir(argv[0]))
		}
		return nil, fmt.Errorf("Failed to execute generator %s: %w", argv[0], err)
	}
	return pcore.String(output), nil
}
