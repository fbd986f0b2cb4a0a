package libs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// sqlCall is SQL text on its way to a database.
type sqlCall struct {
	handle, text *flow.Value
	args         []*flow.Value
	known        int
	list         *flow.Value   // the slice that args are the members of, if they are
	formatted    []*flow.Value // named arguments for the numbers in the text
	driver       driver
	style        orm.Style
}

// rawCall is a builder's raw statement: its text, and then its arguments.
func rawCall(handle *flow.Value, raw []*flow.Value, via driver, style orm.Style) sqlCall {
	return sqlCall{handle: handle, text: first(raw), args: rest(raw), known: len(rest(raw)), driver: via, style: style}
}

// built is a builder's query in the place of the text that it would render.
type built struct {
	flow.Inert
	make func(*flow.Call) *query
}

// execute runs each statement that the text may be, and returns what finish makes of the last access in each.
func (l *Library) execute(c *flow.Call, s sqlCall, finish func(*query) *flow.Value) *flow.Value {
	text := c.Narrow(s.text).Unboxed()
	if text.Kind == flow.Choice && holdsBuilt(text) {
		return c.Cases(c.Alternatives(text), func(text *flow.Value) *flow.Value {
			s.text = text
			return l.execute(c, s, finish)
		})
	}
	if q := builtQuery(c, text); q != nil {
		q.handle, q.driver = s.handle, s.driver
		return finish(q.run(c))
	}
	// What made the text may have added to it.
	original := untranslated(text)
	text, s.formatted = liftNumbers(c.Machine, cmp.Or(original, text))
	spellings, exact := c.Spellings(text, sqltext.Hole)
	exact = exact && original == nil
	options := make([]flow.Alternative, len(spellings))
	for i, spelling := range spellings {
		options[i] = flow.Alternative{Value: flow.String(spelling.Text), Path: spelling.Path}
	}
	return c.Cases(options, func(text *flow.Value) *flow.Value { return finish(l.executeText(c, s, text.Name, exact)) })
}

func holdsBuilt(v *flow.Value) bool {
	holds := false
	v.Walk(func(v *flow.Value) bool {
		_, is := v.Object.(*built)
		holds = holds || is
		return v.Kind == flow.Choice
	})
	return holds
}

func builtQuery(c *flow.Call, text *flow.Value) *query {
	pieces := []*flow.Value{text}
	if text.Kind == flow.Concat {
		pieces = text.Args
	}
	b, ok := pieces[0].Object.(*built)
	if !ok {
		return nil
	}
	q := b.make(c)
	if len(pieces) > 1 {
		q.suffix(c.Join(pieces[1:]...), nil)
	}
	return q
}

// unknownPlaceholder stands for one whose number is counted at run time: no call has so many arguments.
const unknownPlaceholder = "$65535"

var readsOnly = regexp.MustCompile(`(?is)^[\s(]*(--[^\n]*\n\s*)*(select|show|explain|pragma|set|create|alter|drop|analyze|vacuum)\b`)

func (l *Library) executeText(c *flow.Call, s sqlCall, text string, exact bool) *query {
	args, known := s.placed(c.Machine, text)
	args = slices.Concat(args, s.formatted)
	start := func() binding {
		q := l.newQuery(c.Machine, flow.Read, s.handle, s.driver, s.style)
		q.Partial = !exact
		return binding{q, args, known}
	}
	text = strings.ReplaceAll(text, "$"+sqltext.Hole, unknownPlaceholder)
	statements, err := sqltext.Parse(text)
	switch {
	case strings.Trim(text, sqltext.Hole+" \t\n") == "" || err != nil && strings.Contains(text, sqltext.Hole):
		return start().giveUp("the SQL is built at run time", readsOnly.MatchString(text))
	case err != nil:
		return start().giveUp("the SQL is not understood: "+err.Error(), readsOnly.MatchString(text))
	}
	last := start()
	last.constant = c.Unknown(nil, flow.FromState)
	for _, statement := range statements {
		var written *query
		for _, with := range statement.With {
			if verbs[with.Verb] > flow.Read {
				b := start()
				b.take(with)
				written = b.run(c)
			}
		}
		last = start()
		if written != nil && statement.Verb == sqltext.Select {
			last.query = written
			last.outputs = nil
			last.selects(statement.Outputs)
		} else if !last.routine(text, statement) && !last.control(c, statement) {
			last.take(statement)
			last.run(c)
		}
	}
	return last.query
}
