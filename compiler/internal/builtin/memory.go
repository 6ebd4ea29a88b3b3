package builtin

import (
	"runtime"
	"sync"
	"weak"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// memory is what the functions remember for the length of one compile.
type memory struct {
	warned      map[string]bool
	annotations pcore.Hash // by annotation type and value
}

var memories sync.Map // weak.Pointer[call.World] to *memory

func memoryOf(c *call.Call) *memory {
	world := c.Scope.World()
	key := weak.Make(world)
	m, known := memories.LoadOrStore(key, &memory{warned: map[string]bool{}})
	if !known {
		runtime.AddCleanup(world, func(key weak.Pointer[call.World]) { memories.Delete(key) }, key)
	}
	return m.(*memory)
}

// deprecated warns of one thing once in a compile.
func deprecated(c *call.Call, message string) {
	if m := memoryOf(c); !m.warned[message] {
		m.warned[message] = true
		c.Scope.World().Log.Emit(diag.Entry{Level: diag.Warning, Message: message, At: c.At, Code: "deprecated"})
	}
}
