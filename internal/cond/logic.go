package cond

// And returns a ∧ b.
func (s *Space) And(a, b Cond) Cond {
	a, b = min(a, b), max(a, b)
	switch {
	case a == False || a == b.Not():
		return False
	case a == True || a == b:
		return b
	}
	older, newer := &s.nodes[a>>1], &s.nodes[b>>1]
	if newer.anded&partner(a, b) != 0 {
		if e := entry(s.ands, a, b); e.a == a && e.b == b {
			return e.result
		}
	}
	s.step()
	v := max(older.v, newer.v)
	aLo, aHi := older.split(a, v)
	bLo, bHi := newer.split(b, v)
	var result Cond
	switch lo, hi := s.And(aLo, bLo), s.And(aHi, bHi); {
	case lo == aLo && hi == aHi:
		result = a
	case lo == bLo && hi == bHi:
		result = b
	default:
		result = s.make(v, lo, hi)
	}
	s.noteAnd(a, b, result)
	return result
}

func (s *Space) noteAnd(a, b, result Cond) {
	a, b = min(a, b), max(a, b)
	s.nodes[b>>1].anded |= partner(a, b)
	*entry(s.ands, a, b) = memo{a, b, result}
}

// Or returns a ∨ b.
func (s *Space) Or(a, b Cond) Cond { return s.And(a.Not(), b.Not()).Not() }

// NoteUnion tells the Space that a ∨ b is whole, which spares it the work where the sides of a branch meet again.
func (s *Space) NoteUnion(a, b, whole Cond) { s.noteAnd(a.Not(), b.Not(), whole.Not()) }

// All returns the conjunction of the formulas.
func (s *Space) All(formulas ...Cond) Cond {
	all := True
	for _, c := range formulas {
		all = s.And(all, c)
	}
	return all
}

// If returns then where test holds, and otherwise elsewhere.
func (s *Space) If(test, then, otherwise Cond) Cond {
	if test&1 == 1 {
		test, then, otherwise = test.Not(), otherwise, then
	}
	switch {
	case test == False || then == otherwise:
		return otherwise
	case then == True || then == test:
		return s.Or(test, otherwise)
	case then == False || then == test.Not():
		return s.And(test.Not(), otherwise)
	case otherwise == True || otherwise == test.Not():
		return s.Or(test.Not(), then)
	case otherwise == False || otherwise == test:
		return s.And(test, then)
	}
	hash := mix(int32(test), int32(then), int32(otherwise))
	if e := s.ifEntry(hash); e.test == test && e.then == then && e.otherwise == otherwise {
		return e.result
	}
	s.step()
	v := max(s.Top(test), s.Top(then), s.Top(otherwise))
	testLo, testHi := s.split(test, v)
	thenLo, thenHi := s.split(then, v)
	otherwiseLo, otherwiseHi := s.split(otherwise, v)
	result := s.make(v, s.If(testLo, thenLo, otherwiseLo), s.If(testHi, thenHi, otherwiseHi))
	*s.ifEntry(hash) = ifMemo{test, then, otherwise, result}
	return result
}

func (s *Space) ifEntry(hash uint32) *ifMemo { return &s.ifs[hash&uint32(len(s.ifs)-1)] }

// Meets reports whether a and b can hold together.
func (s *Space) Meets(a, b Cond) bool {
	a, b = min(a, b), max(a, b)
	switch {
	case a == False || a == b.Not():
		return false
	case a == True || a == b:
		return true
	}
	older, newer := &s.nodes[a>>1], &s.nodes[b>>1]
	if newer.met&partner(a, b) != 0 {
		if e := entry(s.meets, a, b); e.a == a && e.b == b {
			return e.result == True
		}
	}
	s.step()
	v := max(older.v, newer.v)
	aLo, aHi := older.split(a, v)
	bLo, bHi := newer.split(b, v)
	newer.met |= partner(a, b)
	result := Of(s.Meets(aLo, bLo) || s.Meets(aHi, bHi))
	*entry(s.meets, a, b) = memo{a, b, result}
	return result == True
}

// Implies reports whether b holds wherever a does.
func (s *Space) Implies(a, b Cond) bool { return !s.Meets(a, b.Not()) }
