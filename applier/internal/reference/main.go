// Command reference writes the manual's page of resource types from their schemas.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"example.com/pullet/applier/internal/registry"
	"example.com/pullet/internal/puppet/catalog"
)

//go:generate go run .

const path = "../../../docs/types.md"

const introduction = `# Resource types

<!-- Generated from the schemas in internal/puppet/catalog by "go generate ./applier/...". -->

These types are built in and need no Ruby. Any other type, attribute or provider is applied by
[a module's Ruby](providers.md). A namevar defaults to the title. A property is compared with
the host and logged when it changes; the other attributes only steer.
`

func main() {
	if err := os.WriteFile(path, []byte(page()), 0o644); err != nil {
		log.Fatal(err)
	}
}

func code(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }

func page() string {
	var b strings.Builder
	var links []string
	for _, name := range catalog.NativeNames() {
		links = append(links, fmt.Sprintf("[%s](#%[1]s)", name))
	}
	fmt.Fprintf(&b, "%s\nEvery type also takes %s.\n\n%s\n", introduction, code(catalog.Metaparameters), strings.Join(links, " · "))
	for _, name := range catalog.NativeNames() {
		schema := catalog.Native(name)
		fmt.Fprintf(&b, "\n## %s\n\n%s", name, schema.Doc)
		if schema.Module != "" {
			fmt.Fprintf(&b, " In Puppet it comes from the %s module.", schema.Module)
		}
		if typ, _ := registry.Lookup(name); len(typ.Providers) > 1 {
			fmt.Fprintf(&b, " Providers: %s.", code(typ.Providers))
		}
		b.WriteString("\n\n| attribute | kind | default | meaning |\n| --- | --- | --- | --- |\n")
		for _, a := range schema.Attributes {
			b.WriteString(row(a))
		}
	}
	return b.String()
}

func row(a catalog.Attribute) string {
	kind, meaning := "", a.Doc
	if a.Namevar {
		kind = "namevar"
	} else if a.Property {
		kind = "property"
	}
	if len(a.Values) > 1 {
		meaning += " One of " + code(a.Values) + "."
	}
	escape := strings.NewReplacer("|", `\|`).Replace
	return fmt.Sprintf("| `%s` | %s | %s | %s |\n", a.Name, kind, escape(a.Default), escape(meaning))
}
