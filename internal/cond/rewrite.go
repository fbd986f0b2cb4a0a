package cond

// Fate is what a rewrite does with a variable.
type Fate uint8

// The fates.
const (
	Keep   Fate = iota
	Forget      // either value will do
	Clear       // it is false
	Set         // it is true
)

// Rewriter fixes or forgets variables, and remembers its work from one formula to the next.
type Rewriter struct {
	space  *Space
	fate   func(Var) Fate
	oldest Var
	done   table
	// forgetOlder says that the variables before oldest are all forgotten, and not all kept.
	forgetOlder bool
}

// Rewriter returns a rewriter that asks fate about each variable from oldest on, and keeps the older ones.
func (s *Space) Rewriter(oldest Var, fate func(Var) Fate) *Rewriter {
	return &Rewriter{space: s, fate: fate, oldest: max(oldest, 1)}
}

// Projector returns a rewriter that forgets every variable but those from oldest on that keep accepts.
func (s *Space) Projector(oldest Var, keep func(Var) bool) *Rewriter {
	r := s.Rewriter(oldest, func(v Var) Fate {
		if keep(v) {
			return Keep
		}
		return Forget
	})
	r.forgetOlder = true
	return r
}

// Apply rewrites c.
func (r *Rewriter) Apply(c Cond) Cond {
	s := r.space
	v := s.Top(c)
	if v < r.oldest {
		if r.forgetOlder {
			return Of(c != False)
		}
		return c
	}
	if result, ok := r.done.get(c); ok {
		return result
	}
	s.step()
	lo, hi := s.split(c, v)
	var result Cond
	switch r.fate(v) {
	case Keep:
		result = s.make(v, r.Apply(lo), r.Apply(hi))
	case Clear:
		result = r.Apply(lo)
	case Set:
		result = r.Apply(hi)
	case Forget:
		if result = r.Apply(lo); result != True {
			result = s.Or(result, r.Apply(hi))
		}
	}
	r.done.put(c, result, &s.stock)
	return result
}

// Assume returns c with the variable of literal given the value that makes literal true.
func (s *Space) Assume(c, literal Cond) Cond {
	if s.assuming[literal] == nil {
		target, fate := s.Top(literal), Set
		if literal&1 == 1 {
			fate = Clear
		}
		s.assuming[literal] = s.Rewriter(target, func(v Var) Fate {
			if v == target {
				return fate
			}
			return Keep
		})
	}
	return s.assuming[literal].Apply(c)
}

// DependsOn returns a test of whether a formula depends on the variable of literal. It remembers its work.
func (s *Space) DependsOn(literal Cond) func(Cond) bool {
	target := s.Top(literal)
	if s.freeOf[target] == nil {
		s.freeOf[target] = new(table)
	}
	free := s.freeOf[target]
	var mentions func(Cond) bool
	mentions = func(c Cond) bool {
		n := s.nodes[c>>1]
		if n.v <= target {
			return n.v == target && target != 0
		}
		if _, ok := free.get(c | 1); ok {
			return false
		}
		s.step()
		if mentions(n.lo) || mentions(n.hi) {
			return true
		}
		free.put(c|1, True, &s.stock)
		return false
	}
	return mentions
}
