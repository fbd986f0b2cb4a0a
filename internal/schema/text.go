package schema

import (
	"go/ast"
	"go/constant"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/sqltext"
)

// text is a string that a value may be, with holes for what is known only at run time.
type text struct {
	value
	content string
}

// texts returns the strings that v may be.
func (t tracer) texts(v value) []text { return t.textsWithin(v, maxTextDepth) }

// maxTextDepth bounds a string that is made of strings that are made of strings.
const maxTextDepth = 4

func (t tracer) textsWithin(v value, depth int) []text {
	var all []text
	t = t.asking()
	for _, origin := range t.trace(v) {
		all = append(all, text{origin, t.spell(origin, depth)})
	}
	return all
}

// text returns the one string that v is, or a hole.
func (t tracer) text(v value) string { return t.textWithin(v, maxTextDepth) }

func (t tracer) textWithin(v value, depth int) string {
	all := t.textsWithin(v, depth)
	if len(all) == 0 || slices.ContainsFunc(all, func(other text) bool { return other.content != all[0].content }) {
		return sqltext.Hole
	}
	return all[0].content
}

var formatVerb = regexp.MustCompile(`%[-+# 0-9.]*(\[\d+\])?[a-zA-Z%]`)

// spell joins the parts of a constant, a sum or a formatted string.
func (t tracer) spell(v value, depth int) string {
	if known := v.pkg.Info.Types[v.expr].Value; known != nil {
		if known.Kind() == constant.String {
			return constant.StringVal(known)
		}
		return known.String()
	}
	if depth == 0 {
		return sqltext.Hole
	}
	if sum, ok := v.expr.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		left := v.with(sum.X)
		if _, chained := sum.X.(*ast.BinaryExpr); chained {
			return t.spell(left, depth) + t.textWithin(v.with(sum.Y), depth-1)
		}
		return t.textWithin(left, depth-1) + t.textWithin(v.with(sum.Y), depth-1)
	}
	call, callee := v.call()
	if callee == nil {
		return sqltext.Hole
	}
	switch callee.FullName() {
	case "strings.ToLower", "strings.TrimSpace", "github.com/lib/pq.QuoteIdentifier":
		return t.textWithin(v.with(call.Args[0]), depth-1)
	case "fmt.Sprintf":
		args := call.Args[1:]
		return formatVerb.ReplaceAllStringFunc(t.textWithin(v.with(call.Args[0]), depth-1), func(verb string) string {
			if verb == "%%" {
				return "%"
			}
			if len(args) == 0 || strings.Contains(verb, "[") {
				return sqltext.Hole
			}
			arg := args[0]
			args = args[1:]
			return t.textWithin(v.with(arg), depth-1)
		})
	}
	return sqltext.Hole
}

// isTrue reports whether v is the constant true, or a pointer to it.
func (t tracer) isTrue(v value) bool { return v.expr != nil && t.text(v) == "true" }

// name returns the string that v is as the name of a table, a column or an index.
func (c *code) name(v value) string { return strings.ToLower(c.text(v)) }

// contents returns every string that args hold.
func (c *code) contents(args []value) []string {
	var all []string
	for _, arg := range args {
		for _, t := range c.texts(arg) {
			all = append(all, t.content)
		}
	}
	return all
}

// literal returns the constant that v is as a SQL value.
func (c *code) literal(v value) *sqltext.Expr {
	if v.expr == nil {
		return &sqltext.Expr{}
	}
	known := v.pkg.Info.Types[v.expr]
	switch {
	case known.IsNil():
		return &sqltext.Expr{Kind: sqltext.Null}
	case known.Value == nil:
		return &sqltext.Expr{}
	case known.Value.Kind() == constant.String:
		return &sqltext.Expr{Kind: sqltext.String, Name: c.text(v)}
	case known.Value.Kind() == constant.Bool:
		return &sqltext.Expr{Kind: sqltext.Boolean, Name: c.text(v)}
	}
	return &sqltext.Expr{Kind: sqltext.Number, Name: c.text(v)}
}
