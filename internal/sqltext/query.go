package sqltext

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"
)

// excluded names the row that an upsert proposes.
const excluded = "excluded"

// scope turns the parser's tree into a statement, and knows what the names in it stand for.
type scope struct {
	outer   *scope
	params  []*Expr
	aliases map[string]string     // to the table behind each
	queries map[string]*Statement // WITH queries
	sources int                   // the tables and subqueries read so far
}

func (c *scope) inner() *scope {
	return &scope{outer: c, params: c.params, aliases: map[string]string{}, queries: map[string]*Statement{}}
}

func (c *scope) tableBehind(alias string) string {
	for ; c != nil; c = c.outer {
		if table, ok := c.aliases[alias]; ok {
			return table
		}
	}
	return known(alias)
}

func (c *scope) query(name string) *Statement {
	for ; c != nil; c = c.outer {
		if s := c.queries[name]; s != nil {
			return s
		}
	}
	return nil
}

func (c *scope) statement(node *ast.Node) *Statement {
	switch n := node.GetNode().(type) {
	case *ast.Node_SelectStmt:
		return c.inner().selection(n.SelectStmt)
	case *ast.Node_InsertStmt:
		return c.inner().insert(n.InsertStmt)
	case *ast.Node_UpdateStmt:
		return c.inner().update(n.UpdateStmt)
	case *ast.Node_DeleteStmt:
		return c.inner().delete(n.DeleteStmt)
	case *ast.Node_MergeStmt:
		return c.inner().merge(n.MergeStmt)
	}
	return &Statement{}
}

func (c *scope) begin(verb Verb, with *ast.WithClause) *Statement {
	s := &Statement{Verb: verb}
	for _, node := range with.GetCtes() {
		cte := node.GetCommonTableExpr()
		query := c.statement(cte.GetCtequery())
		c.queries[cte.GetCtename()] = query
		s.With = append(s.With, query)
	}
	return s
}

func (c *scope) selection(n *ast.SelectStmt) *Statement {
	s := c.begin(Select, n.GetWithClause())
	if n.GetLarg() != nil { // UNION and its kin
		left, right := c.inner().selection(n.Larg), c.inner().selection(n.Rarg)
		s.With, s.Outputs = append(s.With, left, right), left.Outputs
		c.readQuery(s, left, "")
		c.read(s, right.Table, "")
		s.Incomplete = s.Incomplete || right.Incomplete
	}
	c.from(s, n.GetFromClause()...)
	c.outputs(s, n.GetTargetList())
	s.Where = append(s.Where, c.conditions(s, n.GetWhereClause())...)
	s.Limited = s.Limited || n.GetLimitCount() != nil && !n.LimitCount.GetAConst().GetIsnull()
	for _, node := range n.GetLockingClause() {
		lock := node.GetLockingClause()
		s.Lock = max(s.Lock, ForShare)
		if lock.GetStrength() >= ast.LockClauseStrength_LCS_FORNOKEYUPDATE {
			s.Lock = ForUpdate
		}
		s.SkipLocked = s.SkipLocked || lock.GetWaitPolicy() == ast.LockWaitPolicy_LockWaitSkip
	}
	return s
}

func (c *scope) from(s *Statement, items ...*ast.Node) {
	for _, item := range items {
		switch n := item.GetNode().(type) {
		case *ast.Node_RangeVar:
			if query := c.query(n.RangeVar.Relname); query != nil && n.RangeVar.Schemaname == "" {
				c.aliases[n.RangeVar.Relname] = query.Table
				c.readQuery(s, query, n.RangeVar.Alias.GetAliasname())
			} else {
				c.table(s, n.RangeVar)
			}
		case *ast.Node_RangeSubselect:
			query := c.statement(n.RangeSubselect.Subquery)
			s.With = append(s.With, query)
			c.readQuery(s, query, n.RangeSubselect.Alias.GetAliasname())
		case *ast.Node_JoinExpr:
			c.from(s, n.JoinExpr.Larg, n.JoinExpr.Rarg)
		}
	}
}

func (c *scope) table(s *Statement, relation *ast.RangeVar) {
	name := known(qualify(relation.GetSchemaname(), relation.GetRelname()))
	if _, taken := c.aliases[relation.GetRelname()]; !taken {
		c.aliases[relation.GetRelname()] = name
	}
	c.read(s, name, relation.GetAlias().GetAliasname())
}

func (c *scope) read(s *Statement, table, alias string) {
	if c.sources++; c.sources == 1 {
		s.Table = table
	} else if table != "" && !slices.Contains(s.Joined, table) {
		s.Joined = append(s.Joined, table)
	}
	if HasHole(alias) { // the parser took trailing clauses for an alias
		s.Incomplete = true
	} else if alias != "" {
		c.aliases[alias] = table
	}
}

func (c *scope) readQuery(s, query *Statement, alias string) {
	if query.Table == "" && query.Where == nil { // a list of values
		c.aliases[alias] = alias
		return
	}
	if c.sources == 0 {
		s.Lock, s.SkipLocked, s.Limited = query.Lock, query.SkipLocked, query.Limited
	}
	c.read(s, query.Table, alias)
	for _, table := range query.Joined {
		c.read(s, table, "")
	}
	if s.Verb == Select {
		for _, condition := range query.Where {
			if !slices.Contains(s.Where, condition) { // a query that is read twice counts once
				s.Where = append(s.Where, condition)
			}
		}
		s.Incomplete = s.Incomplete || query.Incomplete
	}
}

func (c *scope) outputs(s *Statement, targets []*ast.Node) {
	for _, node := range targets {
		target := node.GetResTarget()
		output := Output{Name: known(target.GetName()), Expr: c.expr(target.GetVal())}
		if output.Name == "" && output.Expr.Kind == Column {
			output.Name = output.Expr.Name
		}
		s.Incomplete = s.Incomplete || HasHole(target.GetName()) || output.Expr.isHole() && output.Name == ""
		s.Outputs = append(s.Outputs, output)
	}
}

func (c *scope) conditions(s *Statement, node *ast.Node) []*Expr {
	if node == nil {
		return nil
	}
	conditions := c.expr(node).conjuncts()
	s.Incomplete = s.Incomplete || slices.ContainsFunc(conditions, (*Expr).isHole)
	return conditions
}

func (c *scope) assignments(s *Statement, targets []*ast.Node) []Assignment {
	var sets []Assignment
	for _, node := range targets {
		target := node.GetResTarget()
		column := targetColumn(target)
		s.Incomplete = s.Incomplete || column == ""
		sets = append(sets, Assignment{column, c.expr(target.GetVal())})
	}
	return sets
}

// targetColumn takes the last name, since MySQL may qualify the column that it assigns.
func targetColumn(target *ast.ResTarget) string {
	if field := lastName(target.GetIndirection()); field != "" {
		return known(field)
	}
	return known(target.GetName())
}

func (c *scope) update(n *ast.UpdateStmt) *Statement {
	s := c.begin(Update, n.WithClause)
	c.table(s, n.Relation)
	c.from(s, n.FromClause...)
	s.Sets = c.assignments(s, n.TargetList)
	s.Where = c.conditions(s, n.WhereClause)
	c.outputs(s, n.ReturningClause.GetExprs())
	return s
}

func (c *scope) delete(n *ast.DeleteStmt) *Statement {
	s := c.begin(Delete, n.WithClause)
	c.table(s, n.Relation)
	c.from(s, n.UsingClause...)
	s.Where = c.conditions(s, n.WhereClause)
	c.outputs(s, n.ReturningClause.GetExprs())
	return s
}

func (c *scope) insert(n *ast.InsertStmt) *Statement {
	s := c.begin(Insert, n.WithClause)
	c.table(s, n.Relation)
	var values []*Expr
	if source := n.SelectStmt.GetSelectStmt(); len(source.GetValuesLists()) > 0 {
		values = c.exprs(source.ValuesLists[0].GetList().GetItems()...)
	} else if source != nil {
		s.Source = c.statement(n.SelectStmt)
		for _, output := range s.Source.Outputs {
			values = append(values, output.Expr)
		}
	}
	pair(s, n.Cols, values)
	if clause := n.OnConflictClause; clause != nil {
		s.Conflict = &Conflict{
			Constraint: known(clause.Infer.GetConname()),
			DoNothing:  clause.Action == ast.OnConflictAction_ONCONFLICT_NOTHING,
			Sets:       c.assignments(s, clause.TargetList),
			Where:      c.conditions(s, clause.WhereClause),
		}
		for _, element := range clause.Infer.GetIndexElems() {
			if column := c.keyPart(element.GetIndexElem()).Expr.FirstColumn(); column != "" {
				s.Conflict.Columns = append(s.Conflict.Columns, column)
			} else {
				s.Incomplete = true
			}
		}
	}
	c.outputs(s, n.ReturningClause.GetExprs())
	return s
}

// pair gives each column of an INSERT its value. A hole or a star may stand for any number of either, so only what
// is before the first or after the last can be paired.
func pair(s *Statement, targets []*ast.Node, values []*Expr) {
	isList := func(e *Expr) bool { return e.isHole() || e.Kind == Star }
	if targets == nil {
		for _, value := range values {
			s.Sets = append(s.Sets, Assignment{Expr: value})
		}
		s.Incomplete = s.Incomplete || slices.ContainsFunc(values, (*Expr).isHole)
		return
	}
	columns := make([]string, len(targets))
	for i, target := range targets {
		columns[i] = targetColumn(target.GetResTarget())
	}
	open := slices.Contains(columns, "")
	s.Incomplete = s.Incomplete || open
	paired := make([]*Expr, len(columns))
	if !open && len(columns) == len(values) {
		paired = values
	} else if open || slices.ContainsFunc(values, isList) {
		for i := 0; i < min(len(columns), len(values)) && columns[i] != "" && !isList(values[i]); i++ {
			paired[i] = values[i]
		}
		for i, j := len(columns)-1, len(values)-1; min(i, j) >= 0 && columns[i] != "" && !isList(values[j]); i, j = i-1, j-1 {
			paired[i] = values[j]
		}
	}
	for i, column := range columns {
		if paired[i] == nil {
			paired[i] = hole()
		}
		if column != "" {
			s.Sets = append(s.Sets, Assignment{column, paired[i]})
		}
	}
}

// merge reads MERGE as an INSERT from its source where no row matches, or else as an UPDATE or DELETE. Unlike
// ON CONFLICT it does not arbitrate, so it has no Conflict.
func (c *scope) merge(n *ast.MergeStmt) *Statement {
	s := c.begin(Delete, n.WithClause)
	c.table(s, n.Relation)
	c.from(s, n.SourceRelation)
	s.Where, s.Incomplete = c.conditions(s, n.JoinCondition), true
	for _, node := range n.MergeWhenClauses {
		switch when := node.GetMergeWhenClause(); {
		case when.CommandType == ast.CmdType_CMD_INSERT:
			s.Verb, s.Sets = Insert, nil
			pair(s, when.TargetList, c.exprs(when.Values...))
		case when.CommandType == ast.CmdType_CMD_UPDATE && s.Verb != Insert:
			s.Verb, s.Sets = Update, c.assignments(s, when.TargetList)
		}
	}
	c.outputs(s, n.ReturningClause.GetExprs())
	return s
}
