package libs

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

func (l *Library) gormFinish(c *flow.Call) *flow.Value {
	args := c.Spread()
	if c.Name() == "Count" && args[0].Kind != flow.Boxed {
		args[0] = flow.Box(c.ArgType(0), args[0])
	}
	q, err := l.gormRun(c, c.Recv, c.Name(), args)
	switch c.Name() {
	case "Row", "Rows":
		return c.Return(err, q.result(c.ResultType(0), c.Name() == "Rows"))
	case "FindInBatches":
		each, sig := Callback(c)
		c.Only(q.yields(), func() { c.Apply(each, sig, c.Recv) })
	}
	// Version 1 goes on with the table that it has just read.
	if c.Callee.Pkg == gormV1 && c.Name() == "Find" && q.Table != "" {
		c.Recv = flow.Then(c.Recv, "Table", flow.String(q.Table))
	}
	return gormDone(c, err, q.affected())
}

// gormRun carries out a finisher, and returns its access and its error.
func (l *Library) gormRun(c *flow.Call, db *flow.Value, name string, args []*flow.Value) (q *query, err *flow.Value) {
	switch name {
	case "Exec":
		return l.gormRaw(c, db, args, (*query).err)
	case "Create", "CreateInBatches":
		q = l.gormQueryOf(c, db, flow.Insert).create(c, first(args))
	case "Save":
		return l.gormSave(c, db, first(args))
	case "Update", "UpdateColumn", "Updates", "UpdateColumns":
		q = l.gormQueryOf(c, db, flow.Update).update(c, args)
	case "Delete":
		g := l.gormQueryOf(c, db, flow.Delete)
		g.wherePrimary(g.on(first(args)))
		g.condition(rest(args))
		q = g.run(c)
	case "FirstOrCreate":
		return l.gormFirstOrCreate(c, db, args)
	default:
		return l.gormRead(c, db, name, args)
	}
	return q, q.err()
}

func (l *Library) gormRaw(c *flow.Call, db *flow.Value, raw []*flow.Value, finish func(*query) *flow.Value) (last *query, err *flow.Value) {
	err = l.execute(c, rawCall(db, raw, viaGORM, orm.GORM), func(q *query) *flow.Value {
		last = q
		return finish(q)
	})
	if last == nil {
		last = l.newQuery(c.Machine, flow.Read, db, viaGORM, orm.GORM)
	}
	return last, err
}

func (l *Library) gormRead(c *flow.Call, db *flow.Value, name string, args []*flow.Value) (*query, *flow.Value) {
	g := l.gormQueryOf(c, db, flow.Read)
	dest, single := first(args), Set("First Take Last").Has(name)
	if name == "Pluck" {
		g.selects, dest = [][]*flow.Value{args[:1]}, nth(args, 1)
	}
	finish := func(q *query) *flow.Value {
		if list := q.into(dest); single || g.v1 && !list && Set("Find Scan").Has(name) {
			return q.rowErr()
		}
		return q.err()
	}
	if g.raw != nil {
		return l.gormRaw(c, db, g.raw, finish)
	}
	r := g.on(dest)
	if r == nil || g.model != nil && r.Model != g.model.Model {
		g.relations = nil
	}
	if single || Set("Find FirstOrInit").Has(name) {
		g.condition(args[1:])
		if len(g.Tests) == 0 {
			g.wherePrimary(r)
		}
	}
	g.narrowed = true
	for _, text := range g.flatten(slices.Concat(g.selects...)) {
		if _, ok := text.Text(); ok {
			g.selectText(text, nil)
		} else {
			g.narrowed = false
		}
	}
	if name == "Count" {
		g.outputs = []output{{kind: countOutput}}
	}
	g.Limited = g.Limited || single || name == "FindInBatches"
	g.skipDeleted()
	err := finish(g.run(c))
	if name == "FirstOrInit" {
		g.Only(g.Missed, func() { g.initialise(r) })
	}
	return g.query, err
}

// initialise gives a record that was not found the values that were looked for, and those of Attrs and Assign.
func (g *gormQuery) initialise(r *record) {
	if g.isBlank(r) || r.many || !flow.IsPointer(r.typ) {
		return
	}
	given := g.testsOf(func() {
		for _, attrs := range g.attrs {
			if isMap(attrs) || g.recordOf(attrs) != nil {
				g.condition([]*flow.Value{attrs})
			}
		}
	})
	for _, test := range slices.Concat(g.Tests, given) {
		if at := slices.IndexFunc(r.Fields, func(f orm.Field) bool { return f.Column == test.Column }); at >= 0 && test.Op == "=" {
			g.SetAt(r.value, r.typ, r.Fields[at].Path, test.Value)
		}
	}
}

func (g *gormQuery) create(c *flow.Call, value *flow.Value) *query {
	r := g.on(value)
	g.Tests = nil
	if isMap(value) {
		g.entries(value, g.setValue)
	}
	g.setFrom(r, g.choice)
	g.run(c).fillKey(r)
	return g.query
}

func (g *gormQuery) update(c *flow.Call, args []*flow.Value) *query {
	value := first(args)
	var r *record
	if len(args) == 1 {
		r = g.on(value)
	}
	g.on(nil)
	g.wherePrimary(g.model)
	switch {
	case len(args) == 0:
	case len(args) > 1:
		g.setValue(textOf(value), args[1])
	case isMap(value):
		g.entries(value, g.setValue)
	default:
		g.choice.skipZero = true
		g.setFrom(r, g.choice)
	}
	// GORM takes a field's name for its column's.
	for i, set := range g.Sets {
		if g.model != nil {
			if at := slices.IndexFunc(g.model.Fields, func(f orm.Field) bool { return unspaced(f.Column) == set.Column }); at >= 0 {
				g.Sets[i].Column = g.model.Fields[at].Column
			}
		}
	}
	g.skipDeleted()
	if g.run(c); g.returning && g.dest != nil {
		g.into(g.dest)
	}
	return g.query
}

// gormSave inserts a record that has no key yet, upserts a new one that has, and writes any other whole.
func (l *Library) gormSave(c *flow.Call, db, value *flow.Value) (q *query, err *flow.Value) {
	g := l.gormQueryOf(c, db, flow.Update)
	r, isNew := g.on(value), cond.False
	g.fields(r, func(field orm.Field, v *flow.Value) {
		if field.Primary {
			isNew = c.Or(isNew, unset(c.Machine, v))
		}
	})
	upserts := isNew == cond.False && g.isMadeHere(r)
	if upserts {
		isNew = cond.True
	}
	q = g.query
	c.Only(isNew, func() {
		insert := l.gormQueryOf(c, db, flow.Insert)
		if upserts && insert.Conflict == flow.Refuse {
			insert.Conflict = flow.Overwrite
		}
		q = insert.create(c, value)
		err = q.err()
	})
	c.Only(isNew.Not(), func() {
		g.wherePrimary(r)
		g.setFrom(r, g.choice)
		q = g.run(c)
		err = c.Choose(isNew.Not(), q.err(), err)
	})
	if err == nil {
		err = flow.NilValue
	}
	return q, err
}

// isMadeHere reports whether the code filled r in itself, with a key that it did not read from a row.
func (g *gormQuery) isMadeHere(r *record) bool {
	if g.isBlank(r) {
		return false
	}
	content := g.Content(r.value).Unboxed()
	made := content.Kind == flow.Struct && content.Args[0].Kind == flow.Zero
	g.fields(r, func(field orm.Field, v *flow.Value) {
		made = made && (!field.Primary || !field.Auto && !v.Has(flow.FromRow))
	})
	return made
}

// unset returns where a record's key does not name a stored row: it is empty, or was only just made up.
func unset(m *flow.Machine, key *flow.Value) cond.Cond {
	return m.Where(key, func(v *flow.Value, _ func(*flow.Value) cond.Cond) cond.Cond {
		return cond.Of(v.IsZero() || v.Has(flow.FromRandom) && !v.Has(flow.FromRow))
	})
}

func (l *Library) gormFirstOrCreate(c *flow.Call, db *flow.Value, args []*flow.Value) (*query, *flow.Value) {
	read, err := l.gormRead(c, db, "FirstOrInit", args)
	if read.unread {
		return read, err
	}
	last := read
	c.Only(c.And(read.Missed, read.Failed.Not()), func() {
		g := l.gormQueryOf(c, db, flow.Insert)
		r := g.on(first(args))
		g.setFrom(r, columnChoice{skipZero: true})
		g.Tests = nil
		last = g.run(c)
		last.into(first(args))
		err = c.Choose(c.Path, last.err(), err)
	})
	return last, err
}
