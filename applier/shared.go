package applier

// Shared implements resource.Catalog.
func (v view) Shared(key any, build func() any) any {
	value, built := v.t.shared[key]
	if !built {
		value = build()
		if v.t.shared == nil {
			v.t.shared = map[any]any{}
		}
		v.t.shared[key] = value
	}
	return value
}
