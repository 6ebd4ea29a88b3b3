package signers

import "testing"

func FuzzParse(f *testing.F) {
	f.Add(`"a@example.test" namespaces="git",valid-after="20200101Z" ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA`)
	f.Add(pgpBegin + "\n\nAAAA\n" + pgpEnd)
	f.Add(`"`)
	f.Fuzz(func(t *testing.T, text string) {
		if list, err := Parse(text); err == nil && len(list.ssh)+len(list.pgp.keys) == 0 {
			t.Error("an empty list was accepted")
		}
	})
}
