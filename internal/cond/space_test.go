package cond

import (
	"math"
	"math/rand/v2"
	"testing"
)

// variables is as many as give a truth table of 64 rows.
const variables = 6

// formula is a Cond with its truth table. In row r, variable v has bit v-1 of r.
type formula struct {
	Cond
	rows uint64
}

// fixed returns the table with v given a value.
func fixed(rows uint64, v Var, value bool) (result uint64) {
	for row := range 1 << variables {
		from := row &^ (1 << (v - 1))
		if value {
			from |= 1 << (v - 1)
		}
		result |= rows >> from & 1 << row
	}
	return result
}

func rewritten(rows uint64, fate func(Var) Fate) uint64 {
	for v := Var(1); v <= variables; v++ {
		if f := fate(v); f == Set || f == Clear {
			rows = fixed(rows, v, f == Set)
		} else if f == Forget {
			rows = fixed(rows, v, true) | fixed(rows, v, false)
		}
	}
	return rows
}

// tableOf evaluates the diagram itself.
func tableOf(s *Space, c Cond) (rows uint64) {
	for row := range 1 << variables {
		at := c
		for v := s.Top(at); v != 0; v = s.Top(at) {
			lo, hi := s.split(at, v)
			if at = lo; row>>(v-1)&1 == 1 {
				at = hi
			}
		}
		if at == True {
			rows |= 1 << row
		}
	}
	return rows
}

func TestAgainstTruthTables(t *testing.T) {
	for seed := range uint64(8) {
		s := NewSpace() // all but the first may get a used one's tables
		checkSpace(t, s, seed)
		s.Release()
	}
}

func checkSpace(t *testing.T, s *Space, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	pool := []formula{{False, 0}, {True, math.MaxUint64}}
	for range variables {
		c := s.NewVar()
		pool = append(pool, formula{c, tableOf(s, c)})
	}
	byTable := map[uint64]Cond{}
	check := func(operation string, got Cond, want uint64) {
		if rows := tableOf(s, got); rows != want {
			t.Fatalf("seed %d: %s gives %064b, want %064b", seed, operation, rows, want)
		}
		if earlier, seen := byTable[want]; !seen {
			byTable[want], pool = got, append(pool, formula{got, want})
		} else if earlier != got {
			t.Fatalf("seed %d: %s gives a second value for one formula", seed, operation)
		}
	}
	pick := func() formula { return pool[random.IntN(len(pool))] }
	for range 400 {
		a, b, c := pick(), pick(), pick()
		check("Not", a.Not(), ^a.rows)
		check("And", s.And(a.Cond, b.Cond), a.rows&b.rows)
		check("Or", s.Or(a.Cond, b.Cond), a.rows|b.rows)
		check("If", s.If(a.Cond, b.Cond, c.Cond), a.rows&b.rows|^a.rows&c.rows)
		check("Meets", Of(s.Meets(a.Cond, b.Cond)), tableOf(s, Of(a.rows&b.rows != 0)))
		check("Implies", Of(s.Implies(a.Cond, b.Cond)), tableOf(s, Of(a.rows&^b.rows == 0)))

		v := Var(1 + random.IntN(variables))
		literal := pool[1+v]
		check("Assume", s.Assume(a.Cond, literal.Cond), fixed(a.rows, v, true))
		check("Assume not", s.Assume(a.Cond, literal.Not()), fixed(a.rows, v, false))
		check("DependsOn", Of(s.DependsOn(literal.Cond)(a.Cond)), tableOf(s, Of(fixed(a.rows, v, true) != a.rows)))

		kept := random.Uint64()
		keep := func(other Var) bool { return kept>>other&1 == 1 }
		projection := func(other Var) Fate {
			if other >= v && keep(other) {
				return Keep
			}
			return Forget
		}
		projector := s.Projector(v, keep)
		check("Projector", projector.Apply(a.Cond), rewritten(a.rows, projection))
		check("Projector, used again", projector.Apply(b.Cond), rewritten(b.rows, projection))
	}
}
