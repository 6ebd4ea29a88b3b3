package check

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
)

// data is what the whole fleet made of the repo's Hiera files.
type data struct {
	tree  *fleet.Tree
	texts sources
	read  map[string]bool
	files map[string][]key // those of the repo's own that some host consulted
}

func newData(texts sources) *data {
	return &data{tree: texts.tree, texts: texts, read: map[string]bool{"lookup_options": true}, files: map[string][]key{}}
}

func (d *data) add(v verdict) {
	for _, name := range v.KeysRead {
		d.read[name] = true
	}
	for name, keys := range v.DataFiles {
		path := d.tree.Dir + "/" + name
		if _, known := d.files[path]; !known {
			d.files[path] = keys
		}
	}
}

// unread warns of keys that nothing reads. Where the hosts do not show all that could read a key,
// because one failed or none consulted its file, it keeps to those that look like a mistake.
func (d *data) unread(complete, madeUp bool) (found []fleet.Finding) {
	known := slices.Collect(maps.Keys(d.read))
	examine := func(keys []key, sure bool) {
		for _, k := range keys {
			if d.read[k.Name] {
				continue
			}
			hint, mistaken, parameter := d.diagnose(k.Name, known)
			if mistaken || sure && (!parameter || !madeUp) {
				problem := &diag.Error{Message: "Nothing reads the Hiera key '" + k.Name + "'", At: d.texts.position(k.At), Hint: hint}
				found = append(found, d.tree.Paths().Findings(fleet.Warning, "unread-key", problem)...)
			}
		}
	}
	for path, keys := range d.files {
		inModule := func(m compiler.Module) bool { return strings.HasPrefix(path, m.Dir+"/") }
		// A module's defaults are there for whoever may include its classes.
		examine(keys, complete && !slices.ContainsFunc(d.tree.Env.Modules(), inModule))
	}
	for _, path := range d.unconsulted() {
		keys, err := d.keysOf(path)
		if err != nil && complete {
			found = append(found, d.tree.Paths().Findings(fleet.Warning, "bad-data", diag.Locate(err, diag.At(path, 0)))...)
		}
		examine(keys, false)
	}
	return found
}

// diagnose says why a key may go unread, whether that looks like a mistake, and whether it names a real parameter.
func (d *data) diagnose(name string, known []string) (hint string, mistaken, parameter bool) {
	cut := strings.LastIndex(name, "::")
	if cut > 0 {
		owner, last := name[:cut], name[cut+2:]
		signature, exists := d.tree.Env.Signature(owner)
		switch takes := slices.Contains(signature.Parameters, last); {
		case takes && signature.Class:
			return "No host declares the class " + owner + " without setting that parameter itself.", false, true
		case takes:
			return owner + " is a defined type, and Hiera sets only the parameters of classes.", true, false
		case exists && signature.Class:
			if nearest := diag.Nearest(last, signature.Parameters); nearest != "" {
				return "Did you mean '" + owner + "::" + nearest + "'?", true, false
			}
			return "The class " + owner + " has no parameter '" + last + "'.", false, false
		}
	}
	hint = diag.DidYouMean(name, known)
	return hint, hint != "", false
}

// unconsulted lists the files in the environment's data folders that no host's hierarchy led to.
func (d *data) unconsulted() []string {
	return slices.DeleteFunc(d.all(), func(path string) bool {
		_, consulted := d.files[path]
		return consulted
	})
}

// all lists the files in the environment's data folders.
func (d *data) all() (paths []string) {
	config, err := load(filepath.Join(d.tree.Dir, "hiera.yaml"))
	if err != nil {
		return nil // each compile has said so, unless there is no such file
	}
	dirs := []string{"data"}
	pcore.Holds(config.Value, func(v pcore.Value) bool {
		if section, ok := v.(*pcore.Hash); ok {
			if dir, set := section.Field("datadir"); set && filepath.IsLocal(pcore.ToString(dir)) {
				dirs = append(dirs, filepath.Clean(pcore.ToString(dir)))
			}
		}
		return false
	})
	for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return dir == "." }) {
		_ = fs.WalkDir(os.DirFS(d.tree.Dir), dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && fleet.IsData(name) {
				paths = append(paths, filepath.Join(d.tree.Dir, name))
			}
			return nil
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// outOfReach warns of a usual folder of data that no hierarchy leads to. The server's global hiera.yaml often did.
func (d *data) outOfReach() (found []fleet.Finding) {
	hierarchy, err := os.ReadFile(filepath.Join(d.tree.Dir, "hiera.yaml"))
	datadirs := d.tree.Env.Datadirs()
	isUsual := func(f compiler.Folder) bool { return isWithin(f.Path, d.tree.Dir+"/data") || f.Path == d.tree.Dir }
	for _, folder := range []string{"data", "hiera", "hieradata"} {
		isDefault := folder == "data" && err == nil && (len(datadirs) == 0 || slices.ContainsFunc(datadirs, isUsual))
		if isDefault || d.tree.Config.HieraConfig != "" || regexp.MustCompile(`\b`+folder+`\b[^.]`).Match(append(hierarchy, '\n')) {
			continue
		}
		var holdsData, consulted bool
		_ = fs.WalkDir(os.DirFS(d.tree.Dir), folder, func(name string, _ fs.DirEntry, _ error) error {
			_, read := d.files[filepath.Join(d.tree.Dir, name)]
			holdsData, consulted = holdsData || fleet.IsData(name), consulted || read
			return nil // what cannot be listed holds no data
		})
		if holdsData && !consulted {
			found = append(found, d.tree.Paths().Findings(fleet.Warning, CodeNoHierarchy, &diag.Error{
				Message: "No hiera.yaml leads to the data in " + folder + "/, so no host gets any of it",
				Hint:    "If the Puppet Server's own hiera.yaml did, put that hierarchy in the repo's, or set hiera_config.",
			})...)
		}
	}
	return found
}

// unusableHierarchy warns of a hiera.yaml that fails each lookup, which is news only while no compile makes one.
func (d *data) unusableHierarchy() []fleet.Finding {
	config, err := load(filepath.Join(d.tree.Dir, "hiera.yaml"))
	settings, _ := config.Value.(*pcore.Hash)
	if errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(settings.Entries(), isCurrentVersion) {
		return nil
	}
	return d.tree.Paths().Findings(fleet.Warning, CodeNoHierarchy, &diag.Error{
		Message: "hiera.yaml is not a hierarchy of version 5, so no host gets any data from it", At: diag.At("hiera.yaml", 0),
	})
}

func isCurrentVersion(setting pcore.Entry) bool {
	version := pcore.ToString(setting.Value)
	return strings.TrimPrefix(pcore.ToString(setting.Key), ":") == "version" && (strings.HasPrefix(version, "4") || strings.HasPrefix(version, "5"))
}

func load(path string) (psych.Node, error) {
	source, err := psych.ReadFile(path)
	if err != nil {
		return psych.Node{}, err
	}
	if strings.HasSuffix(path, ".json") {
		return psych.LoadJSON(source)
	}
	return psych.Load(source, psych.Options{Symbols: true, Times: true, Dates: true})
}

func (d *data) keysOf(path string) (keys []key, err error) {
	root, err := load(path)
	if hash, ok := root.Value.(*pcore.Hash); ok && err == nil {
		for i, entry := range hash.Entries() {
			keys = append(keys, key{pcore.ToString(entry.Key), spotOf(d.tree, root.Children[i].At)})
		}
	}
	return keys, err
}
