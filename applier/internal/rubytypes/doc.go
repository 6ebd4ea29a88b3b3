// Package rubytypes applies the resources whose types or providers are Ruby.
//
// The engine keeps the graph, noop and events, and makes requests of a session: ruby/session.rb, which has a
// method for each. A session runs either on the built-in interpreter (builtin.go), with the Puppet of package
// rubypuppet, or in the worker, with the host's own. Types chooses between them for each type before anything is
// applied (examine.go). The session asks back for facts and for other resources (questions.go).
package rubytypes
