package libs

import (
	"cmp"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/memo"
)

// KeyName matches the name of a header, field, column or option that holds an idempotency key.
var KeyName = memo.Matcher(`(?i)idempoten(ce|cy|t)?[-_ ]?(key|id|token)$|^idempotency$|dedup(e|lication)?[-_]?(key|id)$|^paypal-request-id$|^nats-msg-id$`)

// keyOptions are the options by which queues deduplicate.
const keyOptions Set = "TaskID MsgId WithMsgID"

const maxKeyDepth = 7

// findKey returns the idempotency key that the values carry, or nil. It is nil's value on the paths that add none.
func findKey(m *flow.Machine, values ...*flow.Value) *flow.Value {
	search := keySearch{Machine: m, seen: map[uint64]bool{}}
	for _, v := range values {
		search.visit(v, maxKeyDepth)
	}
	return search.key
}

type keySearch struct {
	*flow.Machine
	seen map[uint64]bool
	key  *flow.Value
}

func (s *keySearch) found(v *flow.Value) {
	if v = s.Content(v).Unboxed(); v.Kind == flow.Result && v.Name == "elements" && len(v.Args) == 1 {
		v = v.Args[0]
	}
	if !v.IsZero() {
		s.key = v
	}
}

func (s *keySearch) visit(v *flow.Value, depth int) {
	if v == nil || depth == 0 || s.seen[v.ID] {
		return
	}
	s.seen[v.ID] = true
	switch v = s.Narrow(v); v.Kind {
	case flow.Choice:
		for _, alt := range s.Alternatives(v) {
			s.visit(alt.Value, depth)
		}
	case flow.Boxed:
		s.visit(v.Args[0], depth)
	case flow.Pointer:
		s.visit(s.Load(v), depth-1)
	case flow.Map:
		s.visitMap(v, depth)
	case flow.Field:
		if v.Name == "Header" {
			s.visitMap(v, depth)
		}
	case flow.List:
		s.visit(s.Content(v), depth)
		for _, e := range s.Elements(v) {
			s.visit(e.Value, depth-1)
		}
	case flow.Struct:
		s.visitStruct(v, depth)
	case flow.Link, flow.Result, flow.Tuple:
		if len(v.Args) > 0 && (keyOptions.Has(v.Name) || KeyName(v.Name)) {
			s.found(v.Args[len(v.Args)-1])
		}
		s.visitPairs(v.Args, depth)
	}
}

func (s *keySearch) visitMap(v *flow.Value, depth int) {
	for _, entry := range s.Entries(v) {
		if !KeyName(textOf(entry.Key)) {
			s.visit(entry.Value, depth-1)
			continue
		}
		before := cmp.Or(s.key, flow.NilValue)
		if s.found(entry.Value); !entry.Always && s.key != nil {
			s.key = s.Choose(entry.Path, s.key, before)
		}
	}
}

func (s *keySearch) visitStruct(v *flow.Value, depth int) {
	if fields := callgraph.StructOf(v.Type); fields != nil {
		for i, field := range v.Args[1:min(len(v.Args), fields.NumFields()+1)] {
			if field != nil && KeyName(fields.Field(i).Name()) {
				s.found(field)
			}
		}
	}
	s.visitPairs(v.Args, depth)
}

// visitPairs also finds a key that follows its name, as in a header or in metadata.
func (s *keySearch) visitPairs(values []*flow.Value, depth int) {
	for i, v := range values {
		if v != nil && i+1 < len(values) && values[i+1] != nil && KeyName(textOf(v)) {
			s.found(values[i+1])
		}
		if v != nil && v.Kind == flow.Link {
			s.visit(v, depth)
		} else {
			s.visit(v, depth-1)
		}
	}
}
