package run

import (
	"example.com/pullet/compiler"
	"example.com/pullet/secrets"
)

// UseSecrets gives a compile, and the Deferred calls in its catalog, Vault and eyaml.
func UseSecrets(request *compiler.Request, store *secrets.Store, modules []compiler.Module) {
	moduleDir := ""
	for _, m := range modules {
		if m.Name == "vault_lookup" {
			moduleDir = m.Dir
		}
	}
	addFunction(request, "vault_lookup::lookup", compiler.Function{Call: store.VaultLookup(moduleDir), Returns: "Sensitive"})
	request.Backends = map[string]compiler.Backend{"eyaml_lookup_key": store.Eyaml, "hiera_vault": store.HieraVault}
}
