package flow

// SwappedFor returns what the run has since stored in the field that the unknown original was read from, if the
// unknown v was read from that field too, perhaps by way of another reference to its struct. Otherwise it returns nil.
func (m *Machine) SwappedFor(v, original *Value) *Value {
	if original.Kind != Field || original.holder == nil || original.holder != v.holder {
		return nil
	}
	owner := m.heap.unknown[original.Args[0].ID]
	if owner == nil {
		return nil
	}
	for i, part := range owner.parts {
		if part == nil || !part.written {
			continue
		}
		if field := fieldAt(owner.typ, i); field != nil && field.Origin() == original.holder {
			return m.read(part)
		}
	}
	return nil
}
