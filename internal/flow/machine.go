package flow

import (
	"go/types"
	"math"
	"reflect"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// Budgets count steps and not time, so that every run gives the same result.
const (
	stepBudget      = 80_000
	setUpStepBudget = 1_500_000
	logicBudget     = 3_000_000
)

// Machine follows one way into the program. It is not safe for concurrent use.
type Machine struct {
	*cond.Space
	Graph *callgraph.Graph
	// Path is the condition under which the current instruction is reached.
	Path cond.Cond
	// SetUp says that the machine follows a program's start, whose goroutines are each followed by themselves.
	SetUp bool

	program   *Program
	library   Library
	heap      *heap
	globals   map[*ssa.Global]*cell
	adopted   map[*Value]*Value
	states    map[reflect.Type]Object
	declaring bool
	inserted  bool // there has been an insert into a database

	seed, serial uint64
	atoms        []Atom // by variable
	tests        map[uint64]cond.Cond
	aliases      map[cond.Cond]cond.Cond
	tangled      map[*Value]int
	fan          *fan
	branches     []Branch
	events       []*Event
	loops        []*Loop
	handOvers    []*Frame
	spawns       []Spawn
	entered      map[*callgraph.Func]int
	costly       map[*callgraph.Func]bool // the computations that have overrun their budget
	covered      map[*callgraph.Func]bool
	locked       int // the first event that takes a lock which instances share

	frame        *Frame
	ended        *Frame // the call that ended last
	loop         *Loop
	room         room
	steps, limit int
	spare        *spare
}

// Spawn is a goroutine or a callback that a program's start leaves running.
type Spawn struct {
	Func     *Value
	Args     []*Value
	Repeated bool // a timer calls it
	SetUp    bool // it is part of the start itself
}

// NewMachine returns a machine. Machines whose values meet need different seeds.
func (p *Program) NewMachine(seed uint64) *Machine {
	spare := spares.Get().(*spare)
	return &Machine{
		Space: cond.NewSpace(), Graph: p.Graph, Path: cond.True,
		program: p, library: p.library, seed: mix(seed, 8), limit: stepBudget,
		heap:    &heap{unknown: map[uint64]*cell{}, twins: map[*cell]*cell{}},
		globals: map[*ssa.Global]*cell{},
		adopted: map[*Value]*Value{},
		atoms:   append(spare.atoms, Atom{}), branches: spare.branches, room: spare.room, spare: spare,
		states:  map[reflect.Type]Object{},
		aliases: map[cond.Cond]cond.Cond{},
		tangled: map[*Value]int{},
		tests:   map[uint64]cond.Cond{},
		costly:  map[*callgraph.Func]bool{},
		covered: map[*callgraph.Func]bool{},
		locked:  math.MaxInt,
		entered: map[*callgraph.Func]int{},
	}
}

// spare is the memory of a released machine's longest lists.
type spare struct {
	atoms    []Atom
	branches []Branch
	room     room
}

var spares = sync.Pool{New: func() any { return &spare{room: newRoom()} }}

// Release gives the machine's memory to later ones. Its values stay; its conditions, atoms and branches do not.
func (m *Machine) Release() {
	clear(m.atoms)
	clear(m.branches)
	clear(m.spare.room.registers)
	m.spare.atoms, m.spare.branches = m.atoms[:0], m.branches[:0]
	spares.Put(m.spare)
	m.Space.Release()
}

// Follow runs start, and returns what it did.
func (m *Machine) Follow(start func() *Value) *Trace {
	t := &Trace{Machine: m, Result: Void}
	t.Complete = m.attempt(logicBudget, func() { t.Result = start() })
	t.Returned, t.Events, t.Loops, t.Branches, t.HandOvers, t.Spawns = m.Path, m.events, m.loops, m.branches, m.handOvers, m.spawns
	m.Path = cond.True
	return t
}

// attempt runs do, and reports whether it kept within the budget.
func (m *Machine) attempt(budget int, do func()) (complete bool) {
	complete = m.Within(budget, do)
	m.frame, m.loop, m.fan, m.room = nil, nil, nil, m.spare.room
	return complete
}

// spent returns how much of the budget is used, by instructions and by logic.
func (m *Machine) spent() int { return m.steps + m.Work()/workPerStep }

func (m *Machine) newID() uint64 {
	m.serial++
	return mix(m.seed, m.serial<<20)
}

// Unknown returns a new value of which only the type and origin are known.
func (m *Machine) Unknown(t types.Type, origin Origin) *Value {
	return &Value{Kind: Symbol, Type: t, Origin: origin, ID: m.newID()}
}

// Parameter returns an unknown argument of type t, as a caller out of sight would pass it.
func (m *Machine) Parameter(name string, t types.Type) *Value {
	v := m.Unknown(t, FromRequest)
	v.Name = name
	switch t.Underlying().(type) {
	case *types.Interface, *types.Signature:
		v.Origin = FromState
	}
	switch {
	case IsContext(t):
		v.Origin = FromContext
	case m.library.IsHandle(t):
		v.Origin = FromState
	}
	return v
}

// Wrap returns a library's object as a value of type t.
func (m *Machine) Wrap(object Object, t types.Type) *Value {
	return &Value{Kind: Native, Object: object, Type: t, ID: m.newID(), NonZero: true}
}

// State returns the run's one value of type T, in which a library keeps its own records.
func State[T any, P interface {
	*T
	Object
}](m *Machine) P {
	key := reflect.TypeFor[T]()
	if m.states[key] == nil {
		m.states[key] = P(new(T))
	}
	return m.states[key].(P)
}

// Here returns the current place.
func (m *Machine) Here() Place {
	if m.frame == nil {
		return Place{}
	}
	return Place{m.frame, m.frame.at, m.loop}
}

// Start calls fn as a caller out of sight would, with unknown arguments.
func (m *Machine) Start(fn *ssa.Function) *Value {
	if m.Graph.Func(fn).Reach&callgraph.Registers != 0 {
		m.limit = setUpStepBudget
	}
	args := make([]*Value, len(fn.Params))
	for i, param := range fn.Params {
		args[i] = m.Parameter(param.Name(), param.Type())
	}
	// A service is long-lived, but a model that is its own receiver comes with the request.
	if recv := fn.Signature.Recv(); recv != nil && isService(recv.Type()) {
		args[0].Origin, args[0].NonZero = FromState, true
	}
	return m.enter(m.program.routineOf(fn), nil, args)
}

func isService(t types.Type) bool {
	s := callgraph.StructOf(t)
	for i := 0; s != nil && i < s.NumFields(); i++ {
		if s.Tag(i) != "" {
			return false
		}
	}
	return true
}

// Resume follows what another machine left running.
func (m *Machine) Resume(s Spawn) *Value {
	args := make([]*Value, len(s.Args))
	for i, arg := range s.Args {
		args[i] = m.Adopt(arg)
	}
	result := Void
	call := func() { result = m.Apply(m.Adopt(s.Func), s.Func.Fn.Signature, args...) }
	if s.Repeated {
		m.Repeat(&Loop{Waits: true, Again: cond.True}, call)
	} else {
		call()
	}
	return result
}
