package race

import (
	"regexp"
	"strconv"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// Tests of a stored time against the clock: once a day, when a lease has run out, when a bill is due.

// Postponed returns a column to which write gives such a time that the path is closed right afterwards, or "".
func (d Demand) Postponed(write *flow.Event) string {
	for _, set := range write.Changes() {
		if set.Sign != 0 || set.IsCarried() || !set.Value.Has(flow.FromClock|flow.FromRow) {
			continue
		}
		// A time that is worked out from the old one starts from one that was due, and so from about now.
		stored, known := (timeline{set.Column, moment{clocks: 1}}).at(set.Value)
		if known && stored.clocks == 1 && d.closesAt(timeline{set.Column, stored}) {
			return set.Column
		}
	}
	return ""
}

func (d Demand) closesAt(line timeline) bool {
	if test := d.read.Tested(line.column); d.filtered && test != nil && (test.Op == "<" || test.Op == "<=") {
		bound, known := line.at(test.Value)
		return known && bound.clocks == 1 && line.stored.offset > bound.offset
	}
	return d.rewrite(line.column, line.fate) == cond.False
}

// moment is a time or a duration: so many times the clock, plus an offset of which only the sign may be right.
type moment struct {
	clocks int
	offset float64
}

func (a moment) plus(b moment, sign int) moment {
	return moment{a.clocks + sign*b.clocks, a.offset + float64(sign)*b.offset}
}

// timeline works out times for a row whose column holds the stored one.
type timeline struct {
	column string
	stored moment
}

func (t timeline) fate(a *flow.Atom) cond.Fate {
	earlier, later := a.Left, a.Right
	switch {
	case a.Relation == flow.IsTrue && a.Left.Name == "Before" && len(a.Left.Args) == 2:
		earlier, later = a.Left.Args[0], a.Left.Args[1]
	case a.Relation == flow.IsTrue && a.Left.Name == "After" && len(a.Left.Args) == 2:
		earlier, later = a.Left.Args[1], a.Left.Args[0]
	case a.Relation == flow.IsTrue && a.Left.Name == "Valid":
		return cond.Set
	case a.Relation == flow.Equals && a.Right.IsZero():
		return cond.Clear
	case a.Relation != flow.Below:
		return cond.Forget
	}
	x, knownX := t.at(earlier)
	y, knownY := t.at(later)
	switch {
	case !knownX || !knownY || x.clocks != y.clocks || x.offset == y.offset:
		return cond.Forget
	case x.offset < y.offset:
		return cond.Set
	}
	return cond.Clear
}

var sameMoment = regexp.MustCompile(`^(Now|Time|UTC|Local|In|Unix\w*|Hours|Minutes|Seconds|Milliseconds)$`)

// maxTerms bounds how deep an expression of times is worked out.
const maxTerms = 6

func (t timeline) at(v *flow.Value) (moment, bool) { return t.within(v, maxTerms) }

func (t timeline) within(v *flow.Value, depth int) (moment, bool) {
	v = v.Unboxed()
	switch {
	case depth == 0:
		return moment{}, false
	case v.Kind == flow.Const:
		n, err := strconv.ParseFloat(v.Name, 64)
		return moment{offset: n}, err == nil
	case v.Kind == flow.Column && v.Name == t.column:
		return t.stored, true
	case v.Kind == flow.Fresh:
		return moment{clocks: 1}, v.Has(flow.FromClock)
	case len(v.Args) > 0 && sameMoment.MatchString(v.Name):
		return t.within(v.Args[0], depth-1)
	case v.Kind == flow.Symbol && v.Has(flow.FromState) && v.Type != nil && callgraph.IsType(v.Type, "time", "Time"):
		// The start of the day or the month.
		return moment{clocks: 1, offset: -1}, true
	case v.Kind == flow.Field && v.Origin == flow.FromState:
		// A period from the configuration.
		return moment{offset: 1}, true
	case len(v.Args) < 2 || v.Kind != flow.Binary && v.Kind != flow.Result:
		return moment{}, false
	}
	total, known := t.within(v.Args[0], depth-1)
	for _, arg := range v.Args[1:] {
		next, ok := t.within(arg, depth-1)
		switch known = known && ok; v.Name {
		case "+", "Add", "AddDate":
			total = total.plus(next, +1)
		case "-", "Sub", "Since":
			total = total.plus(next, -1)
		case "Until":
			total = next.plus(total, -1)
		case "*":
			known, total.offset = known && total.clocks == 0 && next.clocks == 0, total.offset*next.offset
		default:
			known = false
		}
	}
	return total, known
}
