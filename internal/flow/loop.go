package flow

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
)

// Loop is one run of a loop, or a library's repeated calling of a function. One turn stands for all.
type Loop struct {
	// Place is its head, and its Loop the one around it.
	Place
	// Begin and End enclose its events.
	Begin, End int
	// Again is where a turn is followed by another.
	Again cond.Cond
	// Counted says that it runs through a collection or up to a number, or that its library stops it.
	Counted bool
	// Waits says that it sleeps or receives, and Endless that it has no condition of its own.
	Waits, Endless bool
	// Compares says that its own condition compares numbers, as a count of attempts does.
	Compares bool
	// Ranges says that each turn is about another element of a collection.
	Ranges bool
	// Retries says that a library runs it until it succeeds.
	Retries bool
	// FirstVar is the first variable of the conditions that was made inside it.
	FirstVar cond.Var

	// awaited is the run's own channel of errors that the select at its head found empty, and sent is where a turn
	// then sends on it. woken says that the turn which receives that is under way.
	awaited *Value
	sent    cond.Cond
	woken   bool

	taken []takenItem
}

// Polls reports whether it goes on for as long as the program does.
func (l *Loop) Polls() bool { return !l.Counted && !l.Compares && !l.Retries && (l.Waits || l.Endless) }

// Contains reports whether p is inside the loop.
func (l *Loop) Contains(p Place) bool {
	for inner := p.Loop; inner != nil; inner = inner.Loop {
		if inner == l {
			return true
		}
	}
	return false
}

// Poller returns the innermost polling loop around p, or nil.
func (p Place) Poller() *Loop {
	for l := p.Loop; l != nil; l = l.Loop {
		if l.Polls() {
			return l
		}
	}
	return nil
}

// Wait notes that the code sleeps or receives here.
func (m *Machine) Wait() {
	for l := m.loop; l != nil; l = l.Loop {
		l.Waits = true
	}
}

// Repeat runs turn as the body of the loop l.
func (m *Machine) Repeat(l *Loop, turn func()) {
	l.Place, l.Begin, l.FirstVar = m.Here(), len(m.events), cond.Var(len(m.atoms))
	m.loop = l
	turn()
	m.loop, l.End = l.Loop, len(m.events)
	if l.End > l.Begin {
		m.loops = append(m.loops, l)
	}
}

// maxTurns bounds the turns that are taken one by one through a known list, such as a table of routes.
const (
	maxTurns      = 16
	maxSetUpTurns = maxElements
)

func (m *Machine) runLoop(code *loopCode) {
	f, header := m.frame, code.header
	ranges := header.Comment == "rangeindex.loop" || header.Comment == "rangeiter.loop"
	l := &Loop{Ranges: ranges, Counted: ranges || header.Comment == "rangeint.body", Endless: header.Comment == "for.body"}
	f.at = header.Instrs[len(header.Instrs)-1]
	if branch, ok := f.at.(*ssa.If); ok && header.Comment == "for.loop" {
		test, ok := branch.Cond.(*ssa.BinOp)
		l.Compares = ok && isBasic(test.X.Type(), types.IsNumeric)
	}
	m.Repeat(l, func() {
		for turn := 1; ; turn++ {
			known, quiet := m.runHeader(code, ranges)
			m.run(code.body)
			again := f.arrivals[header.Index]
			if again == cond.False {
				return
			}
			if turn == 1 {
				l.Again = m.And(again, m.stillHolds(header, again))
			}
			if !known || !m.affordsTurn(turn, l) {
				m.wake(code, l)
				m.finishLoop(code, quiet)
				return
			}
		}
	})
}

// stillHolds returns where a loop's condition lets another turn begin, if that is a flag or an error that the turn has set.
func (m *Machine) stillHolds(header *ssa.BasicBlock, again cond.Cond) cond.Cond {
	branch, ok := header.Instrs[len(header.Instrs)-1].(*ssa.If)
	if !ok || header.Comment != "for.loop" {
		return cond.True
	}
	next := func(v ssa.Value) *Value {
		if phi, ok := v.(*ssa.Phi); ok && phi.Block() == header {
			return m.frame.registers[m.frame.code.slots[phi]+1]
		}
		return nil
	}
	m.Path = again
	if flag := next(branch.Cond); flag != nil {
		stays := header.Succs[0].Comment != "for.done"
		return m.If(m.Holds(flag), cond.Of(stays), cond.Of(!stays))
	}
	if test, ok := branch.Cond.(*ssa.BinOp); ok && test.Op == token.NEQ && IsError(test.X.Type()) {
		if _, isNil := test.Y.(*ssa.Const); isNil && next(test.X) != nil {
			return m.IsNil(next(test.X)).Not()
		}
	}
	return cond.True
}

// wake takes one more turn, for the case of a select whose channel the first turn has sent on.
func (m *Machine) wake(code *loopCode, l *Loop) {
	if l.awaited == nil {
		return
	}
	arrival := &m.frame.arrivals[code.header.Index]
	if *arrival = m.And(*arrival, l.sent); *arrival != cond.False {
		l.woken = true
		m.execute(m.arrive(code.header))
		m.run(code.body)
	}
}

func (m *Machine) affordsTurn(turn int, l *Loop) bool {
	if m.SetUp || m.declaring {
		return turn <= maxSetUpTurns && m.spent() < m.limit
	}
	return turn <= maxTurns && m.spent() < m.limit && len(m.events)-l.Begin <= maxTurns
}

// runHeader reports whether the header knew that there was another element, and whether it made no access.
func (m *Machine) runHeader(code *loopCode, ranges bool) (known, quiet bool) {
	header, events := code.header, len(m.events)
	body := m.arrive(header)
	tests := strings.HasSuffix(header.Comment, ".loop")
	if !tests {
		m.blurCounters(code)
	}
	path := m.Path
	m.execute(body)
	if tests && !ranges {
		m.Path = path
		m.blurCounters(code)
	}
	if test, ok := body[len(body)-1].(*ssa.If); ok && ranges {
		known = m.get(test.Cond) == truth && m.rangesOverKnown(header)
	}
	if ranges && !known {
		m.blurFlags(code)
	}
	return known, tests && len(m.events) == events
}

func (m *Machine) rangesOverKnown(header *ssa.BasicBlock) bool {
	for _, instr := range header.Instrs {
		switch instr := instr.(type) {
		case *ssa.Next:
			c, ok := m.get(instr.Iter).Object.(*cursor)
			return ok && c.exact
		case *ssa.BinOp:
			if isBasic(instr.Type(), types.IsBoolean) {
				return m.Narrow(m.get(instr.Y)).Kind == Const
			}
		}
	}
	return false
}

// blurCounters makes the loop's numbers and flags stand for any turn, once its condition has seen their first values.
func (m *Machine) blurCounters(code *loopCode) {
	f := m.frame
	for _, instr := range code.header.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok && isBasic(phi.Type(), types.IsInteger) {
			f.registers[f.code.slots[phi]] = m.blur(m.get(phi))
		}
	}
	m.blurFlags(code)
	for _, addr := range code.counters {
		m.Store(m.get(addr), m.blur(m.Load(m.get(addr))))
	}
}

func (m *Machine) blurFlags(code *loopCode) {
	for _, instr := range code.header.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok && code.branchesOn(phi) {
			m.frame.registers[m.frame.code.slots[phi]] = Truth(m.Toss())
		}
	}
}

// branchesOn reports whether the loop's body, and not its condition, branches on the flag.
func (code *loopCode) branchesOn(flag *ssa.Phi) bool {
	inBody := false
	for _, use := range *flag.Referrers() {
		if _, branch := use.(*ssa.If); branch && code.blocks[use.Block()] {
			if slices.ContainsFunc(use.Block().Succs, func(next *ssa.BasicBlock) bool { return !code.blocks[next] }) {
				return false
			}
			inBody = true
		}
	}
	return inBody
}

func (m *Machine) blur(first *Value) *Value {
	return Term(Result, "turn", first, m.Unknown(nil, FromLoop))
}

// BlurCaptured makes the numbers that the closure fn keeps between its calls stand for any call.
func (m *Machine) BlurCaptured(fn *Value) {
	if fn.Fn == nil || len(fn.Args) != len(fn.Fn.FreeVars) {
		return
	}
	for i, free := range fn.Fn.FreeVars {
		assigns := func(instr ssa.Instruction) bool {
			store, ok := instr.(*ssa.Store)
			return ok && store.Addr == free && isBasic(store.Val.Type(), types.IsInteger)
		}
		if slices.ContainsFunc(*free.Referrers(), assigns) {
			m.Store(fn.Args[i], m.blur(m.Load(fn.Args[i])))
		}
	}
}

// finishLoop lets the paths that would go round again leave by the loop's condition. Where there is none, or it
// makes an access of its own, they leave on a later turn by a way that the first turn has shown already.
func (m *Machine) finishLoop(code *loopCode, leaves bool) {
	if !leaves {
		f := m.frame
		f.arrivals[code.header.Index] = cond.False
		for _, instr := range code.header.Instrs {
			if phi, ok := instr.(*ssa.Phi); ok {
				f.registers[f.code.slots[phi]+1] = nil
			}
		}
		return
	}
	m.arrive(code.header)
	for _, next := range code.header.Succs {
		if !code.blocks[next] {
			m.jump(code.header, next, m.Path)
		}
	}
}
