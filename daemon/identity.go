package daemon

import (
	"time"

	"example.com/pullet/mesh"
)

// proveIdentity shows the mesh this host's certificate as it is now. While that cannot be read, the last proof stands.
func (a *agent) proveIdentity(node *mesh.Node) {
	if id, err := a.host.Identity(); err == nil {
		node.SetIdentity(id)
	}
}

// certificate says when this host's certificate ends, and what is wrong with it. Both are zero for a host with none.
func (a *agent) certificate() (until time.Time, problem error) {
	id, err := a.host.Identity()
	if id == nil {
		return time.Time{}, err
	}
	return id.Until.UTC(), id.Problem(time.Now())
}
