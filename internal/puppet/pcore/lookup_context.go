package pcore

import "sync"

// LookupContextName is the type of what a Hiera backend is given. Its instances are Hiera's own values.
const LookupContextName = "Puppet::LookupContext"

// IsLookupContext reports whether v is an instance of that type.
func IsLookupContext(v Value) bool { return v.TypeName() == LookupContextName }

var lookupContext struct {
	once sync.Once
	typ  Type
}

func lookupContextType() Type {
	const key = "Optional[Scalar]"
	lookupContext.once.Do(func() {
		lookupContext.typ = mustParseType(`Object[{name => '` + LookupContextName + `', parent => Any,
			attributes => {environment_name => {type => String[1], kind => derived}, module_name => Variant[String[1], Undef]},
			functions => {
				not_found => Callable[[0, 0], Undef],
				explain => Callable[[0, 0, Callable[0, 0]], Undef],
				interpolate => Callable[1, 1],
				cache => Callable[` + key + `, Any],
				cache_all => Callable[[Hash[` + key + `, Any]], Undef],
				cache_has_key => Callable[[` + key + `], Boolean],
				cached_value => Callable[` + key + `],
				cached_entries => Variant[Callable[[0, 0, Callable[1, 1]], Undef], Callable[[0, 0, Callable[2, 2]], Undef],
					Callable[[0, 0], Iterable[Tuple[` + key + `, Any]]]],
				cached_file_data => Callable[String, Optional[Callable[Array[Integer]]]]}}]`)
	})
	return lookupContext.typ
}
