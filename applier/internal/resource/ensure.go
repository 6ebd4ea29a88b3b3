package resource

import (
	"context"

	"example.com/pullet/internal/puppet/pcore"
)

// Creation is the change of ensure from absent to present.
func Creation(do func(context.Context) error) Change {
	return Change{Property: "ensure", From: Absent, To: "'present'", Do: do}
}

// Removal is the change of ensure from present to absent.
func Removal(do func(context.Context) error) Change {
	return Change{Property: "ensure", From: "'present'", To: Absent, Do: do}
}

// State makes the attributes of an Instance from names and texts in turn. It leaves out empty texts.
func State(namesAndTexts ...string) *pcore.Hash {
	state := pcore.NewHash(len(namesAndTexts) / 2)
	for i := 0; i+1 < len(namesAndTexts); i += 2 {
		if text := namesAndTexts[i+1]; text != "" {
			state.Set(pcore.String(namesAndTexts[i]), pcore.String(text))
		}
	}
	return state
}
