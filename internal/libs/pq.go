package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// lib/pq's helpers, and pgerrcode: mostly ways to name and sort PostgreSQL's error codes.

func init() {
	register(pqRule, "github.com/lib/pq")
	register(pgerrcodeRule, "github.com/jackc/pgerrcode")
}

var codeNames = map[string]string{uniqueViolation: "unique_violation", uniqueViolation[:2]: "integrity_constraint_violation"}

func pqRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch callee.Name {
	case "Name":
		return computes(func(c *flow.Call) *flow.Value {
			return eachText(c, c.Recv, func(code string) *flow.Value { return flow.String(codeNames[code]) })
		})
	case "Class":
		return computes(func(c *flow.Call) *flow.Value {
			return eachText(c, c.Recv, func(code string) *flow.Value { return flow.String(code[:min(2, len(code))]) })
		})
	case "As":
		return computes(pqAs)
	case "CopyIn":
		return computes(copyIn)
	case "Array":
		return computes(func(c *flow.Call) *flow.Value { return c.Arg(0) })
	}
	return nil
}

// copyIn returns the insert that each row of a COPY amounts to.
func copyIn(c *flow.Call) *flow.Value {
	values := strings.TrimPrefix(strings.Repeat(", ?", len(rest(c.Spread()))), ", ")
	columns := joinElements(c, c.Arg(1), flow.String(", "))
	return c.Join(flow.String("INSERT INTO "), c.Arg(0), flow.String(" ("), columns, flow.String(") VALUES ("+values+")"))
}

func pqAs(c *flow.Call) *flow.Value {
	found, ok := c.ErrorAs(c.Arg(0), c.ResultType(0))
	codes := rest(c.Spread())
	listed := cond.Of(len(codes) == 0)
	for _, code := range codes {
		listed = c.Or(listed, c.Equal(c.Member(found, c.ResultType(0), "Code"), code))
	}
	return c.Choose(c.And(ok, listed), found, flow.NilValue)
}

func pgerrcodeRule(_ *Library, callee *callgraph.Callee) *Rule {
	if !strings.HasPrefix(callee.Name, "Is") {
		return nil
	}
	return computes(func(c *flow.Call) *flow.Value {
		return eachText(c, c.Arg(0), func(code string) *flow.Value {
			return flow.Truth(cond.Of(code == uniqueViolation && callee.Name == "IsIntegrityConstraintViolation"))
		})
	})
}
