package flow

import "github.com/idemlint/idemlint/internal/cond"

// Conditions stay small while each test is of something new. To test again what was settled long ago can double
// them. So an old test is recalled only where that matters: when it is about an access or a stored row. Any other
// gets a new variable, which only ever adds paths, and so can hide no way to an effect.

const (
	// recentVars is how many variables back any test is recalled.
	recentVars = 10
	// Once the logic has taken more than this, only what the path has settled is recalled.
	freeWork    = 30_000
	workPerStep = 12
)

func (m *Machine) isOld(born cond.Var) bool { return m.Top(m.Path)-born > recentVars }

func (m *Machine) isStale(v *Value) bool { return m.frame != nil && v.born != 0 && m.isOld(v.born) }

// recall returns what stands for the old condition c on the current path.
func (m *Machine) recall(c cond.Cond) cond.Cond {
	switch a := &m.atoms[m.Top(c)]; {
	case !m.Meets(m.Path, c):
		return cond.False
	case !m.Meets(m.Path, c.Not()):
		return cond.True
	case m.Work() > freeWork+workPerStep*m.steps:
	case a.Relation == Failure || a.Relation == Miss || a.Relation == Arbitrary && a.Left != nil || a.isOfRow():
		return c
	case a.Origin()&FromRequest != 0 && a.Relation == Equals && a.Right.IsZero() && m.Work() < freeWork/8:
		return c
	}
	if alias, ok := m.aliases[c]; ok && !m.isOld(m.Top(alias)) {
		return alias
	}
	meaning := Atom{}
	if a := m.atoms[m.Top(c)]; a.Cond == c && a.Relation != Failure && a.Relation != Miss {
		meaning = a
	}
	m.aliases[c] = m.newVar(meaning)
	return m.aliases[c]
}

// isOfRow reports whether the test is of what a row holds, and not of whether something made from it is nil.
func (a *Atom) isOfRow() bool {
	return a.Origin()&FromRow != 0 && (a.Relation != Equals || a.Right.Kind != Nil || a.Left.Kind == Column)
}

// maxBranchWork is the most that one branch may add to the conditions.
const maxBranchWork = 3_000

// split returns the parts of the current path where test holds and where it does not.
func (m *Machine) split(test cond.Cond) (then, otherwise cond.Cond) {
	if m.Within(maxBranchWork, func() { then, otherwise = m.And(m.Path, test), m.And(m.Path, test.Not()) }) {
		return then, otherwise
	}
	switch {
	case !m.Meets(m.Path, test):
		test = cond.False
	case !m.Meets(m.Path, test.Not()):
		test = cond.True
	default:
		test = m.Toss()
	}
	return m.And(m.Path, test), m.And(m.Path, test.Not())
}

// recallIf returns how c, a condition in a value that is stale or not, is to be read on the current path.
func (m *Machine) recallIf(stale bool, c cond.Cond) cond.Cond {
	if stale {
		return m.recall(c)
	}
	return c
}

// atom returns the variable for a test: the same one as before, so that two tests of one thing agree.
func (m *Machine) atom(relation Relation, left, right *Value) cond.Cond {
	key := mix(uint64(relation), left.ID)
	if right != nil {
		key = mix(key, right.ID)
	}
	if c, ok := m.tests[key]; ok {
		if m.isOld(m.Top(c)) {
			return m.recall(c)
		}
		return c
	}
	meaning := Atom{Relation: relation, Left: left, Right: right}
	if m.fan == nil {
		m.tests[key] = m.newVar(meaning)
		return m.tests[key]
	}
	kind := &m.fan.others
	if meaning.Origin()&FromRow != 0 {
		kind = &m.fan.rows
	}
	if kind.made++; kind.made <= maxFan {
		kind.last = m.newVar(meaning)
		m.tests[key] = kind.last
	}
	return kind.last
}

// fan counts the variables that one test of a choice has made. A variable for each alternative, all newer than those
// that choose among them, takes exponential room; since only one alternative holds at a time, the later ones share.
type fan struct {
	rows, others struct {
		made int
		last cond.Cond
	}
}

const maxFan = 2

// fanOut starts a test of a choice, and returns what ends it.
func (m *Machine) fanOut() (end func()) {
	if m.fan != nil {
		return func() {}
	}
	m.fan = &fan{}
	return func() { m.fan = nil }
}

// The most that one test of a choice may cost. Whether an error is nil decides most paths, and so is worth more.
const (
	maxTestWork = 4_000
	maxNilWork  = 30_000
)

// untangle runs a test of v, and reports whether that kept within bounds. A value that once did not is not tried again.
func (m *Machine) untangle(v *Value, work int, test func()) bool {
	if m.frame == nil || m.fan != nil || v.Kind != Choice && v.Kind != Error && v.Kind != Map {
		test()
		return true
	}
	if m.tangled[v] < work && m.bounded(work, test) {
		return true
	}
	m.tangled[v] = max(m.tangled[v], work)
	return false
}

// bounded runs do, and reports whether that kept within the amount of logic. If not, the machine is back where it was.
func (m *Machine) bounded(work int, do func()) bool {
	frame, at, loop, path, fan := m.frame, m.frame.at, m.loop, m.Path, m.fan
	if m.Within(work, do) {
		return true
	}
	m.frame, frame.at, m.loop, m.Path, m.fan = frame, at, loop, path, fan
	return false
}
