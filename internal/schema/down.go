package schema

import (
	"errors"
	"go/ast"
	"go/types"
	"regexp"
	"slices"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/sqltext"
)

var (
	// downField matches the field in which gormigrate, xormigrate, sql-migrate and their kin take the undoing half.
	downField = regexp.MustCompile(`^(?i:down|rollback)(SQL|Fn|Func|Tx|Statements?)?$`)
	// registers matches the functions of goose, bun and go-pg whose last argument undoes the one before it.
	registers = regexp.MustCompile(`pressly/goose.*\.(Add(Named)?Migration\w*|NewGoMigration)$|(bun/migrate|go-pg/migrations).*\.(Must)?Register(Tx)?$`)
)

// downHalves returns the syntax that only undoes migrations: what a tool is handed for that, and the
// declarations that nothing else uses.
func downHalves(pkg *load.Package) map[ast.Node]bool {
	down := map[ast.Node]bool{}
	for _, file := range pkg.Files {
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.KeyValueExpr:
				if field, ok := n.Key.(*ast.Ident); ok && downField.MatchString(field.Name) {
					down[n.Value] = true
				}
			case *ast.CallExpr:
				if len(n.Args) < 2 || !isMigrationHalf(pkg.Info.TypeOf(n.Args[len(n.Args)-1])) {
					continue
				}
				if _, callee := (value{pkg: pkg, expr: n}).call(); callee != nil && registers.MatchString(callee.FullName()) {
					down[n.Args[len(n.Args)-1]] = true
				}
			}
		}
	}
	for found := len(down) > 0; found; {
		found = addDownDeclarations(pkg, down)
	}
	return down
}

func isMigrationHalf(t types.Type) bool {
	_, name := typeName(t)
	_, isFunction := t.(*types.Signature)
	return isFunction || name == "GoFunc" || name == "MigrationFunc"
}

func addDownDeclarations(pkg *load.Package, down map[ast.Node]bool) (found bool) {
	usedUp, usedDown := map[types.Object]bool{}, map[types.Object]bool{}
	declarations := map[types.Object]ast.Node{}
	for _, file := range pkg.Files {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				declarations[pkg.Info.Defs[n.Name]] = n
			case *ast.ValueSpec:
				if len(n.Names) == 1 {
					declarations[pkg.Info.Defs[n.Names[0]]] = n
				}
			case *ast.Ident:
				if used := pkg.Info.Uses[n]; used == nil || used.Pkg() != pkg.Types {
					break
				} else if down[n] || slices.ContainsFunc(stack, func(outer ast.Node) bool { return down[outer] }) {
					usedDown[used] = true
				} else {
					usedUp[used] = true
				}
			}
			return true
		})
	}
	for object := range usedDown {
		if declaration := declarations[object]; declaration != nil && !usedUp[object] && !down[declaration] {
			down[declaration], found = true, true
		}
	}
	return found
}

var errReversal = errors.New("one declaration of this file makes the key and another drops it")

// dropReversals deals with the undoing half of a migration that no known tool runs. It shows as one declaration
// that drops what another of the same file makes; starts holds the first step of each.
func (m *migration) dropReversals(starts []int) {
	type subject struct {
		drop sqltext.Action
		name string
	}
	declaration := func(i int) int {
		after, _ := slices.BinarySearch(starts, i+1)
		return after
	}
	made := map[subject][]int{}
	for i, s := range m.steps {
		var undone subject
		switch s.Action {
		case sqltext.CreateTable:
			undone = subject{sqltext.DropTable, s.Table}
		case sqltext.AddColumn:
			undone = subject{sqltext.DropColumn, s.Table + s.Column.Name}
		case sqltext.AddIndex:
			undone = subject{sqltext.DropIndex, s.Key.Name}
		default:
			continue
		}
		made[undone] = append(made[undone], i)
	}
	var kept []step
	for i, s := range m.steps {
		dropped := subject{s.Action, s.Table + s.Name}
		if s.Action == sqltext.DropIndex {
			dropped.name = s.Name
		}
		makers := made[dropped]
		if len(makers) == 0 || slices.ContainsFunc(makers, func(maker int) bool { return declaration(maker) == declaration(i) }) {
			kept = append(kept, s)
		} else if maker := m.steps[makers[0]]; maker.Key != nil && maker.Key.Unique && makers[0] < i {
			kept = append(kept, step{Change: sqltext.Change{Table: maker.Table, Err: errReversal}, at: s.at})
		} else if maker.Key != nil && makers[0] > i {
			kept = append(kept, s) // dropped first and made anew
		}
	}
	m.steps = kept
}
