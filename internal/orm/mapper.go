package orm

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/idemlint/idemlint/internal/load"
)

// Mapper gives the models of one program's structs. It is safe for concurrent use.
type Mapper struct {
	settings func() *settings

	mutex  sync.Mutex
	models [BSON + 1]typeutil.Map
}

// NewMapper returns a Mapper that follows the naming which prog configures.
func NewMapper(prog *load.Program) *Mapper {
	return &Mapper{settings: sync.OnceValue(func() *settings { return readSettings(prog) })}
}

// Of returns the model of t: a struct, or pointers to and slices of one. It returns nil for any other type. The
// model is shared, and so never changed.
func (m *Mapper) Of(style Style, t types.Type) *Model {
	if t = element(t); structOf(t) == nil {
		return nil
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if model, ok := m.models[style].At(t).(*Model); ok {
		return model
	}
	b := &builder{settings: m.settings()}
	if named, ok := t.(*types.Named); ok {
		b.typeName = named.Obj().Name()
	}
	rules := styles[style]
	b.Table = strings.ToLower(rules.table(b, t))
	b.walk(rules.field, member{Type: t})
	if rules.finish != nil {
		rules.finish(b)
	}
	m.models[style].Set(t, &b.Model)
	return &b.Model
}

// rules are one library's way from a struct to a model.
type rules struct {
	table func(b *builder, t types.Type) string
	// field adds the member's column, or reports that its fields are the model's own, under a further prefix.
	field  func(b *builder, m member) (embed bool, prefix string)
	finish func(b *builder)
}

var styles = map[Style]rules{
	GORM:  {gormTable, gormField, gormFinish},
	Bun:   {bunTable, bunField, bunFinish},
	Xorm:  {xormTable, xormField, nil},
	Beego: {beegoTable, beegoField, nil},
	DB:    {dbTable, dbField, nil},
	BSON:  {func(*builder, types.Type) string { return "" }, bsonField, nil},
}

// member is a struct field, as reached from the outer struct.
type member struct {
	Var    *types.Var
	Type   types.Type // without pointers
	tag    reflect.StructTag
	path   []int
	prefix string
}

type builder struct {
	Model
	*settings
	typeName string
	open     []*types.Struct // the structs being walked, since one may embed itself
	// mayIncrement holds the integer fields whose tags leave open whether they count up.
	mayIncrement []*types.Var
}

func (b *builder) walk(field func(*builder, member) (bool, string), outer member) {
	fields := structOf(outer.Type)
	if fields == nil || slices.Contains(b.open, fields) {
		return
	}
	b.open = append(b.open, fields)
	for i := range fields.NumFields() {
		v := fields.Field(i)
		if !v.Exported() && !v.Embedded() {
			continue
		}
		m := member{v, pointee(v.Type()), reflect.StructTag(fields.Tag(i)), append(slices.Clip(outer.path), i), outer.prefix}
		if embed, prefix := field(b, m); embed {
			m.prefix += prefix
			b.walk(field, m)
		}
	}
	b.open = b.open[:len(b.open)-1]
}

// add stores the member in a column and returns that column's name. As in Go, the shallowest field of a name wins.
func (b *builder) add(m member, f Field) string {
	f.Path, f.Var, f.Column = m.path, m.Var, strings.ToLower(m.prefix+f.Column)
	if i := slices.IndexFunc(b.Fields, func(other Field) bool { return other.Column == f.Column }); i < 0 {
		b.Fields = append(b.Fields, f)
	} else if len(f.Path) < len(b.Fields[i].Path) {
		b.Fields[i] = f
	}
	return f.Column
}

// index adds an index, or more parts to the one of that name.
func (b *builder) index(more Index) {
	more.Name = strings.ToLower(more.Name)
	i := slices.IndexFunc(b.Indexes, func(index Index) bool { return index.Name == more.Name })
	if i < 0 || more.Name == "" {
		b.Indexes = append(b.Indexes, more)
		return
	}
	index := &b.Indexes[i]
	index.Parts = append(index.Parts, more.Parts...)
	index.Unique, index.Where = index.Unique || more.Unique, cmp.Or(index.Where, more.Where)
}

// quoted spells a column as the one part of an index.
func quoted(column string) []string { return []string{`"` + column + `"`} }

// tableByMethod returns what t's TableName method returns. The name is empty when it is known only at run time.
func (b *builder) tableByMethod(t types.Type) (name string, declared bool) {
	if method := methodOf(t, "TableName"); method != nil {
		return b.tableNames[method.Origin()], true
	}
	return "", false
}
