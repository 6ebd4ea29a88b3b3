package catalog

import (
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/pcore"
)

// AddSecrets tells set all that a resource marks as Sensitive, since code may have unwrapped it elsewhere.
func (r *Resource) AddSecrets(set *mask.Set) {
	for i := range r.Params {
		AddSecrets(set, r.Params[i].Value)
	}
}

// AddSecrets tells set each scalar that is inside a Sensitive value, at any depth of v.
func AddSecrets(set *mask.Set, v pcore.Value) {
	if _, plain := v.(pcore.String); plain {
		return // most values
	}
	pcore.Holds(v, func(v pcore.Value) bool {
		if secret, ok := v.(pcore.Sensitive); ok {
			addScalars(set, secret.Unwrap())
		}
		return false // go on looking
	})
}

func addScalars(set *mask.Set, secret pcore.Value) {
	pcore.Holds(secret, func(v pcore.Value) bool {
		switch v := v.(type) {
		case pcore.String:
			set.Add(string(v))
		case pcore.Binary:
			set.Add(string(v))
		case pcore.Integer, pcore.Float:
			set.Add(pcore.ToString(v))
		}
		return false // go on looking
	})
}
