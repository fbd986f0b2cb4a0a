package libs

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"github.com/idemlint/idemlint/internal/load"
)

// moduleFacts is what the module's set-up says about its libraries, wherever that stands.
type moduleFacts struct {
	opensGORM, translatesErrors bool
	drivers                     map[string]bool // the names given to sql.Open
	opens                       int             // how many calls open a database
	isolation                   isolationFacts
	limitsDeliveries            bool         // a queue is declared with a limit on deliveries
	acksAtOnce, acksLater       bool         // some AMQP consumer has autoAck, and some has not
	goPGNoRows                  types.Object // go-pg's ErrNoRows, if that is imported
}

func (l *Library) gatherFacts() moduleFacts {
	facts := moduleFacts{drivers: map[string]bool{}}
	for _, pkg := range l.graph.Program.Packages {
		for _, imported := range pkg.Types.Imports() {
			if Unversioned(imported.Path()) == goPG {
				facts.goPGNoRows = imported.Scope().Lookup("ErrNoRows")
			}
		}
		for _, file := range pkg.Files {
			if !l.graph.IsGenerated(file.Pos()) {
				ast.PreorderStack(file, nil, func(n ast.Node, around []ast.Node) bool {
					facts.note(pkg, n)
					facts.isolation.note(pkg, n, around)
					return true
				})
			}
		}
	}
	return facts
}

func (f *moduleFacts) note(pkg *load.Package, n ast.Node) {
	switch n := n.(type) {
	case *ast.KeyValueExpr:
		if key, ok := n.Key.(*ast.Ident); ok && key.Name == "MaxDeliver" {
			f.limitsDeliveries = true
		}
		if key, ok := n.Key.(*ast.Ident); ok && key.Name == "TranslateError" {
			value := pkg.Info.Types[n.Value].Value
			f.translatesErrors = f.translatesErrors || value == nil || value.Kind() == constant.Bool && constant.BoolVal(value)
		}
	case *ast.SelectorExpr:
		f.translatesErrors = f.translatesErrors || n.Sel.Name == "TranslateError"
		f.limitsDeliveries = f.limitsDeliveries || Set("QueueTypeQuorum MaxDeliver").Has(n.Sel.Name)
	case *ast.BasicLit:
		if n.Kind == token.STRING {
			f.limitsDeliveries = f.limitsDeliveries || Set("x-delivery-limit quorum").Has(strings.Trim(n.Value, "\"`"))
		}
	case *ast.CallExpr:
		f.noteOpen(pkg, n)
		f.noteConsume(pkg, n)
	}
}

func (f *moduleFacts) noteConsume(pkg *load.Package, call *ast.CallExpr) {
	// Of AMQP's arguments, autoAck is followed by exclusive, noLocal, noWait and a table.
	const fromEnd = 5
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || !Set("Consume ConsumeWithContext").Has(selector.Sel.Name) || len(call.Args) <= fromEnd {
		return
	}
	autoAck := pkg.Info.Types[call.Args[len(call.Args)-fromEnd]].Value
	always := autoAck != nil && autoAck.Kind() == constant.Bool && constant.BoolVal(autoAck)
	f.acksAtOnce, f.acksLater = f.acksAtOnce || always, f.acksLater || !always
}

func (f *moduleFacts) noteOpen(pkg *load.Package, call *ast.CallExpr) {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) == 0 || !Set("Open OpenDB Connect MustConnect MustOpen ConnectConfig New NewWithConfig").Has(selector.Sel.Name) {
		return
	}
	obj := pkg.Info.Uses[selector.Sel]
	if obj == nil || obj.Pkg() == nil {
		return
	}
	switch Unversioned(obj.Pkg().Path()) {
	case "github.com/jackc/pgx", "github.com/jackc/pgx/pgxpool":
	case "gorm.io/gorm":
		f.opensGORM = true
	case "github.com/jackc/pgx/stdlib":
		f.drivers["pgx"] = true
	case "database/sql", "github.com/jmoiron/sqlx":
		name := ""
		if value := pkg.Info.Types[call.Args[0]].Value; value != nil && value.Kind() == constant.String {
			name, _, _ = strings.Cut(constant.StringVal(value), "/")
		}
		f.drivers[name] = true
	default:
		return
	}
	f.opens++
}

// opensOnly reports whether every database that the module opens has the named driver.
func (f moduleFacts) opensOnly(driver string) bool { return len(f.drivers) == 1 && f.drivers[driver] }
