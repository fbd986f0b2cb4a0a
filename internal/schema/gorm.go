package schema

import (
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// gormCall reads AutoMigrate, the calls of the Migrator, and those that GORM v1 has in its place.
func (c *code) gormCall(call value, name string) {
	args := call.arguments()
	subject := func() string {
		if table := c.directly(call, "Table"); table.expr != nil {
			return c.name(table)
		}
		if model := c.directly(call, "Model"); model.expr != nil {
			return c.tableOf(orm.GORM, model)
		}
		return sqltext.Hole
	}
	switch {
	case name == "AutoMigrate", name == "CreateTable":
		c.synchronise(call, c.modelsIn(orm.GORM, c.directly(call, "Table"), args...))
	case (name == "CreateIndex" || name == "CreateConstraint") && len(args) == 2:
		for _, model := range c.modelsIn(orm.GORM, c.directly(call, "Table"), args[0]) {
			c.takeKeys(model, args[1])
		}
	case (name == "DropIndex" || name == "DropConstraint") && len(args) == 2:
		c.take(call, sqltext.Change{Action: sqltext.DropIndex, Table: c.tableOf(orm.GORM, args[0]), Name: c.name(args[1])})
	case name == "DropColumn" && len(args) == 2:
		c.take(call, sqltext.Change{Action: sqltext.DropColumn, Table: c.tableOf(orm.GORM, args[0]), Name: orm.Snake(c.text(args[1]))})
	case name == "RenameColumn" && len(args) == 3:
		c.take(call, sqltext.Change{
			Action: sqltext.RenameColumn, Table: c.tableOf(orm.GORM, args[0]), Name: orm.Snake(c.text(args[1])), NewName: orm.Snake(c.text(args[2])),
		})
	case name == "RenameTable" && len(args) == 2:
		c.take(call, sqltext.Change{Action: sqltext.RenameTable, Table: c.tableOf(orm.GORM, args[0]), NewName: c.tableOf(orm.GORM, args[1])})
	case name == "DropTable":
		for _, arg := range args {
			c.take(call, sqltext.Change{Action: sqltext.DropTable, Table: c.tableOf(orm.GORM, arg)})
		}
	case (name == "AddUniqueIndex" || name == "AddIndex") && len(args) > 1:
		change := indexChange(sqltext.Key{Name: c.name(args[0]), Unique: name == "AddUniqueIndex"}, c.contents(args[1:]), "")
		change.Table = subject()
		c.take(call, change)
	case name == "RemoveIndex" && len(args) == 1:
		c.take(call, sqltext.Change{Action: sqltext.DropIndex, Table: subject(), Name: c.name(args[0])})
	}
}

// takeKeys takes the model's keys that have the wanted name, or start with the field of that name.
func (c *code) takeKeys(model step, wanted value) {
	name, column := c.name(wanted), orm.Snake(c.text(wanted))
	for _, element := range model.elements {
		if key := element.Key; key != nil && (key.Name == name || key.Parts[0].Expr.Name == column) {
			element.Table = model.Table
			c.file.steps = append(c.file.steps, element)
		}
	}
}
