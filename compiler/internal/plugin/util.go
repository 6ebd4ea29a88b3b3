package plugin

import (
	"path/filepath"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// Small helpers of Puppet's own that modules borrow.
var (
	checksumsModule = module("Puppet::Util::Checksums")
	converterClass  = class("Puppet::Pops::Types::StringConverter", ruby.ObjectClass)
	formatterClass  = class("Puppet::Pops::Types::TypeFormatter", ruby.ObjectClass)
)

func init() {
	utilModule.Define(nesting(checksumsModule), defineUtilHelpers)
	checksumsModule.Define(func(t *ruby.Table) {
		t.Function("md5 sha1 sha256 sha384 sha512", 1, 1, func(c *ruby.Call) ruby.Value {
			return c.Forward(constant(c, "Digest::"+strings.ToUpper(c.Name)), "hexdigest", 0)
		})
	})
	rubybridge.TypesModule.Define(nesting(converterClass, formatterClass))
	converterClass.Define(func(t *ruby.Table) {
		stateless(t, "convert", 1, 2, func(c *ruby.Call) pcore.Value {
			rt := runtimeOf(c)
			text, _ := pcore.CoreType("String")
			v, err := pcore.New(text, rt.allFromRuby(c.Args), c.Now)
			rt.check(err)
			return v
		})
	})
	formatterClass.Define(func(t *ruby.Table) {
		stateless(t, "string", 1, 1, func(c *ruby.Call) pcore.Value { return pcore.String(typeArgument(c, 0).String()) })
	})
}

func defineUtilHelpers(t *ruby.Table) {
	t.Function("symbolizehash", 1, 1, func(c *ruby.Call) ruby.Value {
		h := &ruby.Hash{}
		for key, v := range c.ToHash(c.Args[0]).All() {
			if name, ok := key.(*ruby.String); ok {
				key = ruby.Symbol(name.Text())
			}
			h.Set(key, v)
		}
		return h
	})
	t.Function("which", 1, 1, func(c *ruby.Call) ruby.Value {
		dirs, file := []string{"/"}, constant(c, "File")
		if !filepath.IsAbs(c.Text(0)) {
			dirs = filepath.SplitList(c.ToS(c.Send(constant(c, "ENV"), "[]", ruby.Str("PATH"))))
		}
		for _, dir := range dirs {
			path := c.Send(file, "expand_path", ruby.Str(filepath.Join(dir, c.Text(0))))
			if ruby.Truthy(c.Send(file, "file?", path)) && ruby.Truthy(c.Send(file, "executable?", path)) {
				return path
			}
		}
		return nil
	})
}
