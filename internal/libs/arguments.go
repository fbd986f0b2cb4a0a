package libs

import (
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// Which value each placeholder takes, where a statement and its arguments are put together at run time.

// placed returns the arguments that are there on the current path, and how many of the first are surely in their places.
func (s sqlCall) placed(m *flow.Machine, text string) (args []*flow.Value, known int) {
	if s.list == nil || s.known >= len(s.args) {
		return s.args, s.known
	}
	elements := m.Elements(s.list)
	for _, e := range elements {
		args = append(args, m.Narrow(e.Value))
	}
	varies := func(e flow.Element) bool { return e.Many || !e.Always }
	if known = slices.IndexFunc(elements, varies); known < 0 {
		return args, len(args)
	}
	// Of many, the first is still in its place.
	if elements[known].Always {
		known++
	}
	marks, lastMarks := sqltext.QuestionMarks(text)
	if marks == len(args) && marks == lastMarks && !slices.ContainsFunc(elements, func(e flow.Element) bool { return e.Many }) {
		return args, marks // the text has every optional part, and each brought its argument
	}
	if marks <= known {
		return args, known
	}
	placed := slices.Clone(args[:known])
	for range marks - known {
		placed = append(placed, m.Unknown(nil, 0))
	}
	// What follows the varying part is counted from the end.
	for back := 1; back <= min(lastMarks, marks-known) && !varies(elements[len(elements)-back]); back++ {
		placed[marks-back] = args[len(args)-back]
	}
	return placed, marks
}

var endsInOperator = regexp.MustCompile(`[-+=<>][\s(]*$`)

// liftNumbers makes a named argument of each number that is formatted into the text as an operand.
func liftNumbers(m *flow.Machine, text *flow.Value) (lifted *flow.Value, args []*flow.Value) {
	if text = m.Narrow(text).Unboxed(); text.Kind != flow.Concat {
		return text, nil
	}
	pieces, quotes := slices.Clone(text.Args), 0
	for i, piece := range text.Args {
		written := textOf(piece)
		quotes += strings.Count(written, "'") + strings.Count(written, `"`) + strings.Count(written, "`")
		if i > 0 && quotes%2 == 0 && isNumber(piece) && endsInOperator.MatchString(textOf(text.Args[i-1])) {
			name := "formatted_" + strconv.Itoa(i)
			pieces[i] = flow.String(" @" + name + " ")
			args = append(args, flow.Term(flow.Result, namedArgument, flow.String(name), piece))
		}
	}
	if args == nil {
		return text, nil
	}
	return m.Join(pieces...), args
}

func isNumber(v *flow.Value) bool {
	if v.Type == nil {
		return v.Kind == flow.Binary
	}
	basic, ok := v.Type.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsNumeric != 0
}
