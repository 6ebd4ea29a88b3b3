package rubytypes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// use is what a catalog asks of one type.
type use struct {
	typ       string
	providers []string // that resources name
	unnamed   bool     // a resource names none
	all       bool     // every provider is asked for its instances
	anyHost   bool     // no facts are known, so one provider that can run is enough
	decls     []*resource.Decl
}

func lower(typ string) string { return strings.ToLower(typ) }

// usesOf groups Ruby's resources by what must run in one session: a type with what purges it. The
// providers of a native type have nothing to do with each other, so each of those is a use of its own.
func usesOf(all []*resource.Decl, isRuby func(*resource.Decl) bool) (uses []*use) {
	byKey := map[[2]string]*use{}
	for _, d := range all {
		if !isRuby(d) {
			continue
		}
		typ, provider, purges := lower(d.Type), textOf(d.Value("provider")), d.Type == "Resources"
		if purges {
			typ = lower(d.Name())
		}
		key := [2]string{typ}
		if schema := catalog.Native(typ); schema != nil && schema.Module == "" {
			key[1] = provider
		}
		u := byKey[key]
		if u == nil {
			u = &use{typ: typ}
			byKey[key], uses = u, append(uses, u)
		}
		u.decls, u.unnamed, u.all = append(u.decls, d), u.unnamed || provider == "", u.all || purges
		if provider != "" && !slices.Contains(u.providers, provider) {
			u.providers = append(u.providers, provider)
		}
	}
	return uses
}

// verdict says whether the built-in interpreter can run a use.
type verdict struct {
	// obstacle is why it cannot.
	obstacle error
	// doubt is why Puppet might choose a provider that it cannot run. The worker is then better, if the host has one.
	doubt error
	// needsGem says that no provider is left without that one.
	needsGem bool
}

// examine loads a type, and looks through all the code that could run for it, so that a refusal never
// leaves a change half made. It cannot see which methods are called on a value that is not a constant.
func (b *builtin) examine(ctx context.Context, u *use) (v verdict) {
	err := b.run(ctx, func(in *ruby.Interp) { v = b.examineLoaded(u, b.loadType(u.typ)) })
	if err != nil {
		return verdict{obstacle: located(err)}
	}
	return v
}

func (b *builtin) loadType(name string) ruby.Value {
	in := b.in
	if err := b.failures["puppet/type/"+name]; err != nil {
		in.Abort(err)
	}
	var typ ruby.Value
	base, _ := in.OwnConst(rubypuppet.Puppet, "Type")
	if err := in.Protect(func() { typ = in.Send(base, "type", ruby.Symbol(name)) }); err != nil {
		b.failures["puppet/type/"+name] = err
		in.Abort(err)
	}
	if typ == nil {
		in.Abort(errors.New("no module has the type"))
	}
	if outline, ok := b.own("Outline").(*ruby.Class); ok && in.IsA(typ, outline) {
		in.Abort(errors.New("only Puppet's own Ruby for the type could"))
	}
	return typ
}

func (b *builtin) examineLoaded(u *use, typ ruby.Value) (v verdict) {
	in := b.in
	isCore := ruby.Truthy(in.Send(rubypuppet.Own(), "core?", ruby.Symbol(u.typ)))
	for _, name := range u.providers {
		if isCore && rubypuppet.PluginPath(in, providerPlugin(u.typ, name)) == "" {
			return verdict{obstacle: fmt.Errorf("the provider %s is Puppet's own Ruby", name)}
		}
	}
	if isCore && u.unnamed {
		return verdict{obstacle: errors.New("only Puppet's own Ruby for the type could")}
	}
	// A provider of the Resource API is a plain class, in a file with the name of its type.
	plugins := []string{"puppet/type/" + u.typ}
	if in.HasMethod(typ, "type_definition") {
		plugins = append(plugins, providerPlugin(u.typ, u.typ))
	}
	v.obstacle = b.foresee(plugins)
	if v.obstacle != nil {
		return v
	}
	if u.anyHost {
		return b.examineEachProvider(u, typ)
	}

	candidates := in.Send(b.own("Candidates"), "new", typ, ruby.Strs(u.providers), ruby.Bool(u.unnamed), ruby.Bool(u.all))
	plugins = b.texts(in.Send(candidates, "plugins"))
	v.obstacle = b.foresee(plugins)
	if u.unnamed {
		v.doubt = b.unloadedProvider(u.typ)
	}
	if len(plugins) == 0 && v.doubt != nil {
		return verdict{obstacle: v.doubt}
	}
	gem, needed := b.missingLibrary(candidates)
	v.doubt, v.needsGem = cmp.Or(v.doubt, gem), needed
	return v
}

// examineEachProvider finds an obstacle only if every provider has one.
func (b *builtin) examineEachProvider(u *use, typ ruby.Value) verdict {
	in := b.in
	names := rubypuppet.Plugins(in, "puppet/provider/"+u.typ)
	var faults []error
	for _, name := range names {
		var fault error
		err := in.Protect(func() {
			one := in.Send(b.own("Candidates"), "new", typ, ruby.Strs([]string{name}), ruby.False, ruby.False)
			gem, _ := b.missingLibrary(one)
			fault = cmp.Or(b.foresee(b.texts(in.Send(one, "plugins"))), gem)
		})
		fault = cmp.Or(located(err), fault)
		if fault != nil {
			faults = append(faults, fmt.Errorf("provider %s: %w", name, fault))
		}
	}
	switch len(faults) {
	case 0:
		return verdict{}
	case len(names):
		return verdict{obstacle: faults[0]}
	}
	return verdict{doubt: faults[0]}
}

func (b *builtin) missingLibrary(candidates ruby.Value) (reason error, neededByAll bool) {
	answer := b.in.ToAry(b.in.Send(candidates, "missing_library")).Items
	if answer[0] == nil {
		return nil, false
	}
	return fmt.Errorf("a provider needs the library %s, which only the Ruby worker could load", b.in.ToS(answer[0])), ruby.Truthy(answer[1])
}

func (b *builtin) unloadedProvider(typ string) error {
	for _, plugin := range slices.Sorted(maps.Keys(b.failures)) {
		if name, ok := strings.CutPrefix(plugin, providerPlugin(typ, "")); ok {
			return fmt.Errorf("the provider %s cannot be loaded: %w", name, located(b.failures[plugin]))
		}
	}
	return nil
}

func (b *builtin) texts(list ruby.Value) (texts []string) {
	for _, item := range b.in.ToAry(list).Items {
		texts = append(texts, b.in.ToS(item))
	}
	return texts
}

func providerPlugin(typ, name string) string { return "puppet/provider/" + typ + "/" + name }

// located adds its place to an exception. A refusal has that already.
func located(err error) error {
	if e, ok := errors.AsType[*ruby.Exception](err); ok && e.At.Known() {
		return fmt.Errorf("%w %s", err, e.At)
	}
	return err
}
