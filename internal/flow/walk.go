package flow

import (
	"slices"
	"sync"
)

// Walk visits v and, while visit returns true, the values that it is made of; each one once.
func (v *Value) Walk(visit func(*Value) bool) {
	if v == nil || !visit(v) || len(v.Args) == 0 {
		return
	}
	seen := visits.Get().(*visited)
	seen.walkBelow(v, visit)
	seen.forget()
	visits.Put(seen)
}

// visited is the values that a walk has gone below. Most walks are short, and there are very many.
type visited struct {
	first []*Value
	rest  map[*Value]bool
}

const (
	maxListed = 24
	// maxReused keeps one long walk from making the map slow to clear for all later ones.
	maxReused = 512
)

var visits = sync.Pool{New: func() any { return &visited{rest: map[*Value]bool{}} }}

func (s *visited) walkBelow(v *Value, visit func(*Value) bool) {
	if len(s.first) < maxListed {
		s.first = append(s.first, v)
	} else {
		s.rest[v] = true
	}
	for _, arg := range v.Args {
		switch {
		case arg == nil:
		case len(arg.Args) == 0:
			visit(arg)
		case !slices.Contains(s.first, arg) && !s.rest[arg] && visit(arg):
			s.walkBelow(arg, visit)
		}
	}
}

func (s *visited) forget() {
	clear(s.first)
	if len(s.rest) > maxReused {
		s.rest = map[*Value]bool{}
	}
	clear(s.rest)
	s.first = s.first[:0]
}
