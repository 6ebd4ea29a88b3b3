// Package mesh tests the mesh through real pullet processes.
package mesh
