package plugin

import (
	"fmt"
	"path/filepath"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// ResourceType reads a file of lib/puppet/type.
func (rt *Runtime) ResourceType(name, path string) (*catalog.Schema, error) {
	shared := rt.world.Ruby
	if shared == nil {
		return rt.readResourceType(name, path)
	}
	if schema := shared.Schemas[path]; schema != nil {
		return schema, nil
	}
	schema, err := rt.readResourceType(name, path)
	shared.Schemas[path] = schema
	return schema, err
}

func (rt *Runtime) readResourceType(name, path string) (*catalog.Schema, error) {
	if rt.types == nil {
		// An interpreter of their own, so that functions never meet what stands in for a missing library.
		c := rt.context()
		c.System = &ruby.Machine{Record: rt.in.System.Note}
		rt.types = rubypuppet.NewSchemaReader(c, rt.loadPath())
	}
	schema, err := rt.types.Read(rt.world.Context, name)
	if err != nil {
		failure := diag.Locate(explain(err), diag.Pos{})
		failure.Message = fmt.Sprintf("Could not autoload puppet/type/%s: %s", name, failure.Message)
		if unloaded := rt.types.Unloaded(); unloaded != nil {
			failure.Hint = "Before that, a file that it requires failed to load: " + explain(unloaded).Error()
		}
		return nil, failure
	}
	if schema == nil {
		return nil, diag.Errorf(diag.Pos{}, "Unknown resource type: '%s'; %s declares no type of that name", name, path)
	}
	for _, m := range rt.world.Modules {
		if filepath.Join(m.Dir, "lib/puppet/type", name+".rb") == path {
			schema.Module = m.Name
		}
	}
	return schema, nil
}

// loadPath lists the lib folders of the environment and its modules.
func (rt *Runtime) loadPath() (dirs []string) {
	if rt.world.Dir != "" {
		dirs = append(dirs, filepath.Join(rt.world.Dir, "lib"))
	}
	for _, m := range rt.world.Modules {
		dirs = append(dirs, filepath.Join(m.Dir, "lib"))
	}
	return dirs
}
