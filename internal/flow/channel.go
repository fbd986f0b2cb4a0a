package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// A channel that the run made holds the last thing sent on each path. Any other yields something unknown.

func (m *Machine) send(channel, v *Value) {
	if channel = m.Narrow(channel); m.cameFrom(channel, v) {
		m.Emit(&Event{Verb: Requeue, Name: "a channel", Payload: v})
	}
	if m.IsPrivate(channel) {
		m.Store(channel, v)
		for l := m.loop; l != nil; l = l.Loop {
			if l.awaited != nil && l.awaited.ID == channel.ID {
				l.sent = m.Or(l.sent, m.Path)
			}
		}
	}
}

func (m *Machine) receive(channel *Value, t types.Type) *Value {
	channel = m.Narrow(channel)
	if m.IsPrivate(channel) {
		if sent := m.Load(channel); sent.Kind != Nil {
			return sent
		}
	}
	m.Wait()
	if s, ok := t.Underlying().(*types.Struct); ok && s.NumFields() == 0 || callgraph.IsType(t, "time", "Time") || IsError(t) {
		return m.Unknown(t, 0)
	}
	item := m.Deliver(t, m.library.IsMessage(t))
	if m.loop != nil {
		m.loop.taken = append(m.loop.taken, takenItem{channel, item})
	}
	return item
}

// takenItem is what a turn of a loop has received from another goroutine.
type takenItem struct{ channel, item *Value }

// cameFrom reports whether v is, or is a changed copy of, what this turn has taken from the channel.
func (m *Machine) cameFrom(channel, v *Value) bool {
	for v = m.Narrow(v); v.Kind == Struct; {
		v = v.Args[0]
	}
	return m.loop != nil && slices.ContainsFunc(m.loop.taken, func(t takenItem) bool { return t.channel.ID == channel.ID && t.item.ID == v.ID })
}

// Deliver returns a value of type t that arrives from outside: from a broker, or else from another goroutine.
func (m *Machine) Deliver(t types.Type, broker bool) *Value {
	m.Wait()
	e := m.Emit(&Event{Verb: Receive, Payload: m.Unknown(t, FromRequest)})
	if broker {
		e.Channel = Message
	}
	return e.Payload
}

// selectCase returns the tuple (index, ok, received...).
func (m *Machine) selectCase(instr *ssa.Select) *Value {
	if m.loop != nil && m.loop.woken && m.loop.Frame == m.frame {
		return m.wokenCase(instr)
	}
	parts := []*Value{nil, Truth(m.Toss())}
	channels, order := make([]*Value, len(instr.States)), make([]int, len(instr.States))
	for i, state := range instr.States {
		channels[i], order[i] = m.Narrow(m.get(state.Chan)), i
		if state.Dir == types.SendOnly {
			m.send(channels[i], m.get(state.Send))
		} else {
			m.await(instr, channels[i], Elem(state.Chan.Type()))
			parts = append(parts, m.receive(channels[i], Elem(state.Chan.Type())))
		}
	}
	// A deadline that has come wins over the other cases in the end, so it is asked first.
	ends := func(i int) int {
		if pause := channels[i].Kind == Fresh && channels[i].Event.Loop == m.loop; channels[i].Has(FromDeadline) && !pause {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(order, func(a, b int) int { return ends(a) - ends(b) })
	var index *Value
	if !instr.Blocking {
		index = Int(-1)
	}
	for _, i := range order {
		if index == nil {
			index = Int(i)
		} else {
			index = m.Choose(m.newVar(Atom{Relation: Ready, Left: channels[i]}), Int(i), index)
		}
	}
	if parts[0] = index; index == nil {
		m.Path, parts[0] = cond.False, zeroInt
	}
	return Term(Tuple, "", parts...)
}

// await notes that the select at the head of a loop listens for the errors of what a turn may start.
func (m *Machine) await(instr *ssa.Select, channel *Value, t types.Type) {
	l := m.loop
	if l == nil || l.Frame != m.frame || !l.Endless || l.Site.Block() != instr.Block() {
		return
	}
	if IsError(t) && m.IsPrivate(channel) && m.Load(channel).Kind == Nil {
		l.awaited = channel
	}
}

// wokenCase is selectCase for the turn in which the loop's awaited channel is ready.
func (m *Machine) wokenCase(instr *ssa.Select) *Value {
	parts, woken := []*Value{zeroInt, truth}, m.loop.awaited
	m.loop.woken = false
	for i, state := range instr.States {
		switch {
		case state.Dir == types.SendOnly:
		case m.Narrow(m.get(state.Chan)).ID == woken.ID:
			parts = append(parts, m.Narrow(m.Load(woken)))
			parts[0] = Int(i)
		default:
			parts = append(parts, ZeroOf(Elem(state.Chan.Type())))
		}
	}
	return Term(Tuple, "", parts...)
}

// spawn follows a goroutine in place, but apart from the caller's locks. At a program's start it is left for later.
func (m *Machine) spawn(instr *ssa.Go) {
	call := instr.Common()
	fn, args := m.get(call.Value), m.getAll(call.Args)
	m.Concurrently(func() {
		if later := m.startable(call, fn); later != nil && m.SetUp {
			if call.IsInvoke() {
				args = append([]*Value{m.Narrow(fn).Unboxed()}, args...)
			}
			m.Later(Spawn{Func: later, Args: args})
			return
		}
		m.dispatch(call, fn, args)
	})
}

func (m *Machine) startable(call *ssa.CallCommon, fn *Value) *Value {
	fn = m.Narrow(fn)
	if call.IsInvoke() {
		if fn.Kind != Boxed {
			return nil
		}
		method := m.Graph.Method(fn.Type, call.Method).Func
		if method == nil {
			return nil
		}
		fn = Closure(method)
	}
	if fn.Fn == nil || fn.Fn.Blocks == nil || m.Graph.Func(fn.Fn).Reach&callgraph.Registers != 0 {
		return nil
	}
	return fn
}

// Later leaves a function to be followed by itself, from the memory as this machine leaves it.
func (m *Machine) Later(s Spawn) {
	if s.Func.Fn != nil && m.Graph.Func(s.Func.Fn).Reach&(callgraph.Acts|callgraph.Registers) != 0 {
		m.spawns = append(m.spawns, s)
	}
}

// Concurrently runs start as another goroutine would.
func (m *Machine) Concurrently(start func()) {
	f, path := m.frame, m.Path
	if f != nil {
		f.spawning = true
		defer func() { f.spawning = false }()
	}
	start()
	m.Path = path
}
