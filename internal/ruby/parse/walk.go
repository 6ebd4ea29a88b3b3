package parse

import "reflect"

// Walk calls visit on n and, unless that returns false, on every node inside it.
// It goes by reflection, and so is for reports rather than for running code.
func Walk(n Node, visit func(Node) bool) { walk(reflect.ValueOf(n), visit) }

func walk(v reflect.Value, visit func(Node) bool) {
	switch v.Kind() {
	case reflect.Interface:
		walk(v.Elem(), visit)
	case reflect.Pointer:
		if v.IsNil() || !v.CanInterface() {
			return
		}
		if n, ok := v.Interface().(Node); !ok || visit(n) {
			walk(v.Elem(), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			walk(v.Field(i), visit)
		}
	}
}
