package mandat

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Facts say what a call touches and costs. "resource", "counterparty" and "destination" are each a
// string or a list of them, "amount" and "unit_price" are a [Decimal], "currency" is a string, and
// "usage" is a [Usage].
//
// A fact that is left out denies the call if a mandate limits it. A nil is refused. [None] passes in
// a [Call], but from a look-up it is a miss, unless the [Templates] have it too.
type Facts map[string]any

// Templates derive each of the [Facts] from a call's arguments, as in "supplier:{supplier}" or
// "{price} * {quantity}". They may also set "read_only" or "repeatable" to true, and have a map of
// templates under "attributes".
type Templates map[string]any

// None declares, in [Templates] or the facts of a [Call], that a tool has no such fact. In JSON it is null.
var None = none{}

type none struct{}

func (none) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

func (f Facts) MarshalJSON() ([]byte, error)     { return marshalFacts("facts", f) }
func (t Templates) MarshalJSON() ([]byte, error) { return marshalFacts("", t) }

func (f *Facts) UnmarshalJSON(text []byte) error { return unmarshalFacts(text, (*map[string]any)(f)) }
func (t *Templates) UnmarshalJSON(text []byte) error {
	return unmarshalFacts(text, (*map[string]any)(t))
}

func marshalFacts(path string, facts map[string]any) ([]byte, error) {
	texts := make(map[string]json.RawMessage, len(facts))
	for name, value := range facts {
		text, fault := encodeFact(under(path, name), value)
		if fault != nil {
			return nil, fault
		}
		texts[name] = text
	}
	text, fault := encode(path, texts)
	if fault != nil {
		return nil, fault
	}
	return text, nil
}

// encodeFact refuses a nil, also for one meter: that is more often a slip than a promise, and null
// passes every limit.
func encodeFact(path string, value any) ([]byte, *Error) {
	text, fault := encode(path, value)
	if fault != nil {
		return nil, fault
	}
	if _, declared := value.(none); string(text) == "null" && !declared {
		return nil, malformed(path, "is nil: if the tool never has one, make it mandat.None in its Templates")
	}
	if meters := reflect.ValueOf(value); meters.Kind() == reflect.Map {
		for name, amount := range meters.Seq2() {
			if _, fault := encodeFact(under(path, fmt.Sprint(name)), amount.Interface()); fault != nil {
				return nil, fault
			}
		}
	}
	return text, nil
}

func unmarshalFacts(text []byte, facts *map[string]any) error {
	err := decode(text, facts)
	declareNulls(*facts)
	return err
}

func declareNulls(facts map[string]any) {
	for name, value := range facts {
		switch value := value.(type) {
		case nil:
			facts[name] = None
		case map[string]any:
			declareNulls(value)
		}
	}
}

// Mapping is a tool's way from its arguments to its facts, for a gate in the tool's server.
type Mapping struct {
	handle     *handle
	repeatable bool
}

// NewMapping checks [Templates], or their JSON text.
func NewMapping(templates any) (*Mapping, error) {
	return newMapping(op("mapping").withDocument(templates))
}

func newMapping(r *request) (*Mapping, error) {
	made, err := ask[struct {
		Handle     *handle
		Repeatable bool
	}](r)
	if err != nil {
		return nil, err
	}
	return &Mapping{made.Handle, made.Repeatable}, nil
}

// Repeatable reports whether a call may run while the outcome of an identical one is unknown.
func (m *Mapping) Repeatable() bool { return m.repeatable }

// Facts derives a call's facts, and adds those that were looked up, which may be nil.
func (m *Mapping) Facts(args any, lookedUp Facts) (Facts, error) {
	return ask[Facts](op("facts").withHandle("mapping", m.handle).with("facts", lookedUp).withValue("args", args))
}

// Attributes derives those that follow from a call's arguments, for its [BusinessState].
func (m *Mapping) Attributes(args any) (map[string]any, error) {
	text, err := ask[json.RawMessage](op("attributes").withHandle("mapping", m.handle).withValue("args", args))
	if err != nil {
		return nil, err
	}
	var attributes map[string]any
	err = decode(text, &attributes)
	return attributes, err
}
