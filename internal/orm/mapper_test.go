package orm

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/load"
)

// libraries holds the outlines of the packages that the tests import.
var libraries = map[string]string{
	"fmt":                           "package fmt; func Sprintf(string, ...any) string { return `` }",
	"time":                          "package time; type Time struct{ wall int }",
	"gorm.io/gorm":                  "package gorm; type DeletedAt struct{ Valid bool }; func (DeletedAt) Value() {}; type Model struct{ ID uint `gorm:\"primarykey\"`; DeletedAt DeletedAt }",
	"gorm.io/gorm/schema":           "package schema; type NamingStrategy struct{ TablePrefix string; SingularTable bool }",
	"github.com/jinzhu/gorm":        "package gorm",
	"github.com/jmoiron/sqlx":       "package sqlx",
	"github.com/uptrace/bun/schema": "package schema; type BaseModel struct{}",
	"xorm.io/xorm":                  "package xorm; type GonicMapper map[string]bool; type PrefixMapper struct{}; func NewPrefixMapper(any, string) PrefixMapper; func SetMapper(any); func SetTableMapper(any)",
}

type checker struct {
	*load.Program
	last *load.Package
}

func (c *checker) Import(path string) (*types.Package, error) {
	c.Imported[path] = true
	return c.check(path, libraries[path])
}

func (c *checker) check(path, source string) (*types.Package, error) {
	file, err := parser.ParseFile(c.Fset, path, source, 0)
	if err != nil {
		return nil, err
	}
	pkg := &load.Package{Files: []*ast.File{file}, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	pkg.Types, err = (&types.Config{Importer: c}).Check(path, c.Fset, pkg.Files, pkg.Info)
	c.last = pkg
	return pkg.Types, err
}

// modelOf maps the type of the variable v in source, where an apostrophe stands for a backtick.
func modelOf(t *testing.T, style Style, source string) *Model {
	t.Helper()
	c := &checker{Program: &load.Program{Fset: token.NewFileSet(), Imported: map[string]bool{}}}
	pkg, err := c.check("shop", "package shop;"+strings.ReplaceAll(source, "'", "`"))
	if err != nil {
		t.Fatal(err)
	}
	c.Packages = []*load.Package{c.last}
	return NewMapper(c.Program).Of(style, pkg.Scope().Lookup("v").Type())
}

func describe(m *Model) string {
	if m == nil {
		return "nil"
	}
	text := m.Table + ":"
	for _, f := range m.Fields {
		text += fmt.Sprint(" ", f.Column, f.Path)
		for i, set := range []bool{f.Primary, f.Auto, f.Version, f.SoftDelete, f.OmitZero} {
			if set {
				text += "PAVDZ"[i : i+1]
			}
		}
	}
	for _, index := range m.Indexes {
		if index.Unique {
			text += fmt.Sprint(" unique:", index.Name, index.Parts)
		}
	}
	return text
}

func TestOf(t *testing.T) {
	for _, test := range []struct {
		name         string
		style        Style
		source, want string
	}{
		{"no struct", GORM, `var v []map[string]any`, "nil"},
		{"a slice of itself", GORM, `type L []L; var v L`, "nil"},
		{"gorm", GORM, `import ("gorm.io/gorm"; "time")
			type Address struct{ City string }
			type APIPerson struct {
				gorm.Model
				Home    Address 'gorm:"embedded;embeddedPrefix:home_"'
				Work    *Address
				Past    []Address
				Ref     string 'gorm:"column:Ext;uniqueIndex"'
				State   string 'gorm:"default:new"'
				Born    *time.Time
				Skipped int 'gorm:"-"'
				hidden  int
			}
			var v *[]*APIPerson`,
			`api_people: id[0 0]PAZ deleted_at[0 1]D home_city[1 0] ext[4] state[5]Z born[6] unique:idx_api_people_ref["ext"]`},
		{"gorm's TableName and composite key", GORM, `const name = "Billing.Fees"
			type T struct{ *T; A, B int 'gorm:"primaryKey"' }; func (*T) TableName() string { return name }; var v T`,
			"billing.fees: a[1]P b[2]P"},
		{"a TableName known at run time", GORM, `type T struct{ ID string }; func (t T) TableName() string { return t.ID }; var v T`, ": id[0]P"},
		{"gorm's naming strategy", GORM, `import "gorm.io/gorm/schema"
			var _ = schema.NamingStrategy{TablePrefix: "t_", SingularTable: true}; type OrderItem struct{}; var v OrderItem`, "t_order_item:"},
		{"gorm v1", GORM, `import _ "github.com/jinzhu/gorm"
			type Box struct{ Code string 'sql:"unique_index"'; DeletedAt *int }; var v Box`,
			`boxes: code[0] deleted_at[1]D unique:uix_boxes_code["code"]`},
		{"bun", Bun, `import "github.com/uptrace/bun/schema"
			type Money struct{ Cents int }
			type T struct {
				schema.BaseModel 'bun:"table:fees,alias:f"'
				Key     int    'bun:"k,pk,autoincrement"'
				UserIDs string 'bun:"type:numeric(9,2),nullzero,unique"'
				Net     Money  'bun:"embed:net_"'
				Owner   *T     'bun:"rel:belongs-to"'
				Gone    int    'bun:",soft_delete"'
			}
			var v T`, `fees: k[1]PAZ user_i_ds[2]Z net_cents[3 0] gone[5]D unique:["user_i_ds"]`},
		{"go-pg", Bun, `type T struct{ tableName struct{} 'pg:"fees"'; ID int }; var v T`, "fees: id[1]PA"},
		{"xorm", Xorm, `type Base struct{ Id int64 }
			type UserLog struct {
				Base   'xorm:"extends"'
				UserID int 'xorm:"int(11) not null default 0 unique(u)"'
				Named  int 'xorm:"other version"'
				Out    int 'xorm:"-"'
			}
			var v UserLog`, `user_log: id[0 0]PAZ user_i_d[1] other[2]V unique:uqe_user_log_u["user_i_d"]`},
		{"xorm's mappers", Xorm, `import "xorm.io/xorm"
			func init() { xorm.SetMapper(xorm.GonicMapper{}); m := xorm.NewPrefixMapper(xorm.GonicMapper{}, "x_"); xorm.SetTableMapper(m) }
			type APIKey struct{ UserID int }; var v APIKey`, "x_api_key: user_id[0]"},
		{"db", DB, `type Base struct{ ID int 'db:"id"' }
			type Identity struct{ Base; UserID int; Ref int 'boil:"ext"'; Out int 'db:"-"' }; var v []Identity`,
			"identities: id[0 0]P user_id[1] ext[2]"},
		{"sqlx", DB, `import _ "github.com/jmoiron/sqlx"; var v struct{ UserID int }`, ": userid[0]"},
		{"bson", BSON, `type Base struct{ ID int 'bson:"_id,omitempty"' }; type Nested struct{ A int }
			var v struct{ Base 'bson:",inline"'; Nested; UserID int; Out int 'bson:"-"' }`, ": _id[0 0]PAZ nested[1] userid[2]"},
	} {
		if got := describe(modelOf(t, test.style, test.source)); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestSnake(t *testing.T) {
	for name, want := range map[string]string{
		"": "", "X": "x", "UserID": "user_id", "UserIDs": "user_ids", "HTTPServer": "http_server", "SHA256Hash": "sha256_hash",
		"OAuth2Token": "o_auth2_token", "Address2": "address2", "Plan_B": "plan__b", "UUID": "uuid", "PFAndESI": "pf_and_esi", "user_id": "user_id",
	} {
		if got := Snake(name); got != want {
			t.Errorf("Snake(%q) = %q, want %q", name, got, want)
		}
	}
}
