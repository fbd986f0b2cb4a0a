package flow

import (
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
)

// usualPieces is room for most texts, and small enough for the stack.
const usualPieces = 16

// Join returns the text of the parts, one after another.
func (m *Machine) Join(parts ...*Value) *Value {
	pieces := make([]*Value, 0, usualPieces)
	filled := false
	var add func(*Value)
	add = func(v *Value) {
		last := len(pieces) - 1
		switch v = m.Narrow(m.Narrow(v).Unboxed()); {
		case v.Kind == Concat:
			for _, piece := range v.Args {
				add(piece)
			}
		case v.Kind != Const:
			pieces = append(pieces, v)
		case v.Name == "":
		case last >= 0 && pieces[last].Kind == Const:
			pieces[last] = String(pieces[last].Name + v.Name)
		default:
			pieces, filled = append(pieces, String(v.Name)), true
		}
	}
	for _, part := range parts {
		add(part)
	}
	switch len(pieces) {
	case 0:
		return noText
	case 1:
		return pieces[0]
	}
	m.steps += len(pieces) / 4
	text := Term(Concat, "", pieces...)
	text.NonZero = filled
	return text
}

// Template returns the text of v with hole in place of each part that is not constant.
func Template(v *Value, hole string) string {
	switch v = v.Unboxed(); v.Kind {
	case Const:
		return v.Name
	case Concat:
		var text strings.Builder
		for _, piece := range v.Args {
			text.WriteString(Template(piece, hole))
		}
		return text.String()
	}
	return hole
}

// Spelling is one text that a value may be.
type Spelling struct {
	Text string
	Path cond.Cond
}

const maxSpellings = 4

// Spellings returns the texts that v may be on the current path, with hole for each unknown part. Where there are
// too many, the longest stands for all and exact is false.
func (m *Machine) Spellings(v *Value, hole string) (spellings []Spelling, exact bool) {
	if spellings = m.spell(v, hole, m.Path); spellings != nil {
		return spellings, true
	}
	return []Spelling{{longest(v, hole, map[*Value]string{}), m.Path}}, false
}

func (m *Machine) spell(v *Value, hole string, path cond.Cond) []Spelling {
	var all []Spelling
	switch v = m.Under(path, v.Unboxed()); v.Kind {
	case Choice:
		for _, alt := range m.AlternativesUnder(path, v) {
			more := m.spell(alt.Value, hole, alt.Path)
			if all = m.addSpellings(all, "", more); more == nil || len(all) > maxSpellings {
				return nil
			}
		}
	case Concat:
		all = []Spelling{{"", path}}
		for _, piece := range v.Args {
			var longer []Spelling
			for _, start := range all {
				more := m.spell(piece, hole, start.Path)
				if longer = m.addSpellings(longer, start.Text, more); more == nil || len(longer) > maxSpellings {
					return nil
				}
			}
			all = longer
		}
	default:
		all = []Spelling{{Template(v, hole), path}}
	}
	return all
}

func (m *Machine) addSpellings(all []Spelling, prefix string, more []Spelling) []Spelling {
next:
	for _, s := range more {
		s.Text = prefix + s.Text
		for i := range all {
			if all[i].Text == s.Text {
				all[i].Path = m.Or(all[i].Path, s.Path)
				continue next
			}
		}
		all = append(all, s)
	}
	return all
}

const maxTextLength = 1 << 18

func longest(v *Value, hole string, done map[*Value]string) string {
	text, ok := done[v]
	if ok {
		return text
	}
	switch v.Kind {
	case Choice:
		text = longest(v.Args[0], hole, done)
		if other := longest(v.Args[1], hole, done); len(other) > len(text) {
			text = other
		}
	case Concat:
		for _, piece := range v.Args {
			if len(text) < maxTextLength {
				text += longest(piece, hole, done)
			}
		}
	default:
		text = Template(v, hole)
	}
	done[v] = text
	return text
}

// Mentions returns where the text v contains part. An error's text is taken to hold nothing but what the code put there.
func (m *Machine) Mentions(v *Value, part string) cond.Cond {
	v = m.Narrow(v)
	if text, ok := v.Text(); ok {
		return cond.Of(strings.Contains(text, part))
	}
	unknown := func(v *Value) cond.Cond { return m.atom(IsTrue, Term(Result, "contains", v, String(part)), nil) }
	ofError := false
	v.Walk(func(v *Value) bool {
		ofError = ofError || v.Kind == Text
		return v.Kind == Choice || v.Kind == Concat
	})
	if !ofError {
		return unknown(v)
	}
	lower := strings.ToLower(part)
	return m.Where(v, func(v *Value, ask func(*Value) cond.Cond) cond.Cond {
		switch v.Kind {
		case Const:
			return cond.Of(strings.Contains(strings.ToLower(v.Name), lower))
		case Concat:
			found := cond.False
			for _, piece := range v.Args {
				found = m.Or(found, ask(piece))
			}
			return found
		case Text, Error:
			return ask(v.Args[0])
		case Boxed:
			if text := m.askError(v, "Error"); text != nil {
				return ask(text)
			}
			return unknown(v)
		}
		if v.Type != nil && IsError(v.Type) {
			return unknown(v)
		}
		return cond.False
	})
}
