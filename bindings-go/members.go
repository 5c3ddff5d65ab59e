package mandat

// members is a JSON object in which a name that is given twice is written twice, so that the core
// refuses it. In a map, the second would silently replace the first.
type members []member

type member struct {
	name  string
	value any
}

func (object members) MarshalJSON() ([]byte, error) {
	text := []byte("{")
	for i, member := range object {
		value, fault := encode(member.name, member.value)
		if fault != nil {
			return nil, fault
		}
		if i > 0 {
			text = append(text, ',')
		}
		// Every name is one of this package's own, and needs no escape.
		text = append(append(text, `"`+member.name+`":`...), value...)
	}
	return append(text, '}'), nil
}
