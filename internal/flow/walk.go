package flow

// Walk visits v and, while visit returns true, the values that it is made of; each one once.
func (v *Value) Walk(visit func(*Value) bool) {
	if v == nil || !visit(v) || len(v.Args) == 0 {
		return
	}
	entered := newValueSet()
	v.walkBelow(entered, visit)
	entered.release()
}

func (v *Value) walkBelow(entered *valueSet, visit func(*Value) bool) {
	entered.add(v)
	for _, arg := range v.Args {
		switch {
		case arg == nil:
		case len(arg.Args) == 0:
			visit(arg)
		case !entered.has(arg) && visit(arg):
			arg.walkBelow(entered, visit)
		}
	}
}
