// Package ruby interprets the subset of Ruby 3.3 that Puppet code uses. It knows nothing of Puppet.
// This package holds the object model, the evaluator and the classes of the language itself;
// package lib adds String, Array and the libraries.
//
// # From text to a result
//
// Package parse makes a tree in which each local variable is already a numbered slot. Trees never
// change, so all interpreters share them (load.go). The evaluator walks the tree (eval*.go). Each
// running method, block or file has an env with its slots and its self. A block's env points up to
// the one that it was written in, and shares that one's frame: the method, its block and $~.
//
// A call tries a shortcut (shortcut.go), then finds the method (lookup.go) and invokes it
// (dispatch.go). A method is a Go function (a Native), a def, or the block of a define_method.
// An env is used again after its call, unless a block or a binding has kept it (activation.go).
//
// # Classes
//
// A native class is a package variable. Its Table is filled on first use, and is then shared by all
// interpreters and never changed. What Ruby code adds to it goes in an overlay of that one
// interpreter. So a new Interp costs almost nothing, and separate ones share nothing that changes.
// An Interp belongs to one goroutine. The parts of the library that are written in Ruby are parsed
// and run when one of their constants or methods is first needed (embedded.go).
//
// # Leaving early
//
// Raising, refusing, break and throw unwind the Go stack by panic, so a native method returns only
// its value. Go code enters through Protect, which turns them into errors. A return, break or next
// that leaves no half-made value behind sets env.signal instead, which is far cheaper.
//
// # Invariants
//
//   - It never guesses. known.txt lists the names that real Ruby has, so a name that the subset lacks
//     is a Refusal, which no rescue can catch, and only a name that Ruby lacks too is a NameError.
//   - An override is consulted or refused, never ignored (override.go).
//   - Every read of the machine, the clock or chance, every command and every change to a file goes
//     through the System (system.go). The working directory, ENV and the umask are the
//     interpreter's own, not the process's.
//   - Steps, depth and memory are bounded (interp.go). Every wait is bounded, and ends when the
//     Context does. After a stop or a refusal, ensure clauses still run, briefly (stop.go).
//   - A Go panic that is none of the above is a fault in pullet, and is reported as one.
package ruby
