package mandat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
)

// freeze returns the JSON of a call's arguments, and a copy of them that was decoded from it.
// So nothing that JSON leaves out or changes can reach a tool unchecked.
func freeze[A any](args A) (text []byte, frozen A, fault *Error) {
	if text, fault = encode("args", &args); fault != nil {
		return nil, frozen, fault
	}
	if decode(text, &frozen) == nil {
		if again, err := json.Marshal(&frozen); err == nil && sameJSON(text, again) {
			return text, frozen, nil
		}
	}
	unfaithful := malformed("args", "do not read back from their own JSON")
	return nil, frozen, cmp.Or(findFault("args", reflect.ValueOf(&args), 0), unfaithful)
}

// sameJSON allows for another order of keys, as when a struct inside an `any` comes back as a map.
func sameJSON(a, b []byte) bool {
	var first, second any
	return bytes.Equal(a, b) ||
		decode(a, &first) == nil && decode(b, &second) == nil && reflect.DeepEqual(first, second)
}

// parameters lists the JSON names of a struct's fields. For other types they cannot be known.
func parameters(t reflect.Type, outer ...reflect.Type) (names []string, known bool) {
	t = pointee(t)
	writesItself := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]())
	if t.Kind() != reflect.Struct || writesItself || slices.Contains(outer, t) {
		return nil, false
	}
	names = []string{}
	for i := range t.NumField() {
		switch name, written := jsonName(t.Field(i)); {
		case written && name != "":
			names = append(names, name)
		case written:
			embedded, known := parameters(t.Field(i).Type, append(outer, t)...)
			if !known {
				return nil, false
			}
			names = append(names, embedded...)
		}
	}
	return names, true
}
