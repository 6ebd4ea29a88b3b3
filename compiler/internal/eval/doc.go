// Package eval runs Puppet code: its expressions, its scopes, and the declarations that build a catalog.
// It follows Puppet 8's order of evaluation step for step, because catalogs depend on it.
//
// # Flow
//
// A Compile belongs to one host and one goroutine. Run (compile.go) takes these steps:
//
//  1. begin registers what the main manifest defines. Every other class, function or type is
//     loaded when its name is first needed (registry.go, call.go, types.go, kind.go).
//  2. The main manifest, the node's definition and the classifier's classes are evaluated, by walking
//     their trees (eval.go). A class runs at once. A defined resource only joins the waiting list.
//  3. expand runs the collectors (collector.go, export.go) and then the waiting resources
//     (container.go), in rounds, until a round finds nothing new.
//  4. finish applies the overrides that had to wait, draws the arrows and validates (finish.go).
//  5. catalog gives the resources their final form.
//
// A Resolver (resolve.go) is a second Compile, in which nothing can be declared. It makes a catalog's Deferred calls.
//
// # Invariants
//
//   - Syntax trees and pcore values are shared between compiles, and never changed. All state is in the Compile.
//   - Lambdas, functions and templates have no scope of their own. They stack variables on one, and each push has its pop.
//   - Every recursion passes through enter, and every value that is walked through pcore.CheckSize (limits.go).
//   - An error gets its position once, from fail or blame (errors.go). next, return and break travel as errors too.
//   - $facts is a lazy hash, which cannot return an error. A fact's failure waits in factSource for the expression that read it.
//   - Whatever a compile reads is noted first (record.go), or comes from the caller and can be asked for again
//     (recheck.go). Anything else makes the compile unrepeatable. A read that is missed here makes a daemon keep a stale catalog.
//   - Built-in functions, Hiera and Ruby see a compile only through the package call (services.go).
package eval
