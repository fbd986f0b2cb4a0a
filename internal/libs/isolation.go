package libs

import (
	"go/ast"
	"go/constant"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/schema"
)

// A transaction's level comes from its own statements, else from its options, else from its session.

const levelTypes Set = "IsolationLevel TxIsoLevel"

// isolationNamed reads a level as SQL or pgx names it, or as database/sql numbers it.
func isolationNamed(name string) (level flow.Isolation, named bool) {
	switch name {
	case "serializable", "6", "7":
		return flow.Serializable, true
	case "repeatable read", "4", "5":
		return flow.RepeatableRead, true
	}
	return flow.ReadCommitted, name != "" && name != "0"
}

// sessionIsolation returns the level of a transaction that asks for none.
func (l *Library) sessionIsolation() flow.Isolation {
	facts := l.facts()
	switch session := facts.isolation; {
	case l.schema.Dialect() == schema.SQLite:
		return flow.Serializable
	case facts.opens <= 1 && !session.conditional:
		return session.level
	case session.level == flow.Serializable:
		return flow.PerhapsSerializable
	}
	return flow.ReadCommitted
}

// isolation returns the level of the transaction that the call begins.
func (l *Library) isolation(c *flow.Call) flow.Isolation {
	if l.schema.Dialect() != schema.SQLite {
		for _, option := range c.Spread() {
			if level, asked := l.isolationIn(c.Content(option)); asked {
				return level
			}
		}
	}
	return l.sessionIsolation()
}

// isolationIn returns the level that a transaction's options ask for, if they do.
func (l *Library) isolationIn(options *flow.Value) (level flow.Isolation, asked bool) {
	var levels []flow.Isolation
	varies := false
	options.Walk(func(v *flow.Value) bool {
		_, typeName := callgraph.TypeName(v.Type)
		switch v.Kind {
		case flow.Const:
			if level, named := isolationNamed(v.Name); named && levelTypes.Has(typeName) {
				levels = append(levels, level)
			}
		case flow.Choice:
			varies = varies || !l.askAlike(v.Args[0], v.Args[1])
		case flow.Symbol, flow.Field, flow.Result, flow.Pointer:
			if (levelTypes.Has(typeName) || typeName == "TxOptions") && l.facts().isolation.namesSerializable {
				levels = append(levels, flow.PerhapsSerializable)
			}
		}
		return v.Kind != flow.Func && v.Kind != flow.Field
	})
	if len(levels) == 0 {
		return level, false
	}
	if level = slices.Max(levels); varies && level == flow.Serializable {
		level = flow.PerhapsSerializable
	}
	return level, true
}

// askAlike reports whether two options, of which a run has one, give the same level. Choices within choices count as unlike.
func (l *Library) askAlike(a, b *flow.Value) bool {
	if a.Kind == flow.Choice || b.Kind == flow.Choice {
		return false
	}
	levelA, _ := l.isolationIn(a)
	levelB, _ := l.isolationIn(b)
	return levelA == levelB
}

// setIsolation gives tx the level that a statement in it names.
func (l *Library) setIsolation(tx *flow.Tx, name string) {
	switch level, named := isolationNamed(name); {
	case !named || l.schema.Dialect() == schema.SQLite:
	case tx.Isolation == l.sessionIsolation():
		tx.Isolation = level
	default:
		tx.Isolation = max(tx.Isolation, level)
	}
}

// isolationFacts is what the module says of isolation outside its transactions.
type isolationFacts struct {
	level             flow.Isolation // the highest that it gives a session
	conditional       bool           // some runs may not give it
	namesSerializable bool           // as a library's constant
}

var sessionSetting = regexp.MustCompile(
	`(?is)(?:(?:transaction|tx)_isolation|session\s+(?:characteristics\s+as\s+)?transaction\s+isolation\s+level)(?:\W|%\w\w|to)*(serializable|repeatable)`)

// note reads n, which lies within the nodes around.
func (f *isolationFacts) note(pkg *load.Package, n ast.Node, around []ast.Node) {
	// A setting is one text, or a name and then its value.
	var parts []ast.Expr
	switch n := n.(type) {
	case *ast.SelectorExpr:
		if strings.HasSuffix(n.Sel.Name, "Serializable") {
			_, typeName := callgraph.TypeName(pkg.Info.TypeOf(n))
			f.namesSerializable = f.namesSerializable || levelTypes.Has(typeName)
		}
	case *ast.BasicLit:
		parts = []ast.Expr{n}
	case *ast.KeyValueExpr:
		parts = []ast.Expr{n.Key, n.Value}
	case *ast.CallExpr:
		parts = n.Args
	case *ast.AssignStmt:
		if index, ok := n.Lhs[0].(*ast.IndexExpr); ok {
			parts = []ast.Expr{index.Index, n.Rhs[0]}
		}
	}
	if level := sessionLevel(joinConstants(pkg, parts)); level != flow.ReadCommitted {
		f.level = max(f.level, level)
		f.conditional = f.conditional || slices.ContainsFunc(around, isBranch) || isSetStatement(n)
	}
}

func sessionLevel(text string) flow.Isolation {
	if !strings.Contains(text, "isolation") && !strings.Contains(text, "ISOLATION") {
		return flow.ReadCommitted
	}
	switch match := sessionSetting.FindStringSubmatch(text); {
	case match == nil:
		return flow.ReadCommitted
	case strings.EqualFold(match[1], "serializable"):
		return flow.Serializable
	}
	return flow.RepeatableRead
}

// isSetStatement reports whether n is a SET statement, which may reach only one connection of a pool.
func isSetStatement(n ast.Node) bool {
	literal, ok := n.(*ast.BasicLit)
	return ok && strings.HasPrefix(strings.ToLower(strings.TrimLeft(literal.Value, "\"` \t\n")), "set ")
}

func isBranch(n ast.Node) bool {
	switch n.(type) {
	case *ast.IfStmt, *ast.CaseClause:
		return true
	}
	return false
}

// joinConstants joins those of the expressions that are constant strings.
func joinConstants(pkg *load.Package, exprs []ast.Expr) string {
	var texts []string
	for _, e := range exprs {
		if value := pkg.Info.Types[e].Value; value != nil && value.Kind() == constant.String {
			texts = append(texts, constant.StringVal(value))
		}
	}
	return strings.Join(texts, "=")
}
