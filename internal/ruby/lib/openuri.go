package lib

import "example.com/pullet/internal/ruby"

// open-uri is written in Ruby, on Net::HTTP.
var openURIModule = module("OpenURI")

func init() {
	openURIModule.Define(func(t *table) {
		t.Autoload("HTTPError HTTPRedirect Meta", "open_uri")
		t.Announce("self.open_uri", "open_uri")
	})
	uriModule.Define(func(t *table) { t.Announce("self.open", "open_uri") })
	httpURI.Define(func(t *table) { t.Announce("open read", "open_uri") })
	genericURI.Define(func(t *table) { t.Announce("find_proxy self.use_proxy?", "uri/proxy") })
	ruby.Export(openURIModule)
	ruby.Provide("open-uri")
}
