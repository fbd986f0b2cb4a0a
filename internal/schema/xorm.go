package schema

import "github.com/idemlint/idemlint/internal/orm"

// xormCall reads the calls that make tables from structs.
func (c *code) xormCall(call value, name string) {
	args := call.arguments()
	switch name {
	case "SyncWithOptions":
		args = args[min(1, len(args)):]
	case "Sync", "Sync2", "CreateUniques":
	default:
		return
	}
	table := c.directly(call, "Table")
	if table.expr != nil && c.mapper.Of(orm.Xorm, table.typ()) != nil {
		table = value{}
	}
	c.synchronise(call, c.modelsIn(orm.Xorm, table, args...))
}
