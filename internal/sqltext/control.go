package sqltext

import "strings"

var (
	// otherVerbs start the statements that neither read nor write rows in a way that is modelled.
	otherVerbs = words(`alter analyze attach call checkpoint close cluster comment copy create deallocate declare describe detach
		discard do drop exec execute explain fetch flush grant kill listen load notify optimize pragma prepare refresh reindex release
		rename reset revoke set show unlisten unlock use vacuum`)
	isolationLevels = []string{"serializable", "repeatable read", "read committed", "read uncommitted"}
	// sharedModes are the table locks that two transactions can hold at once.
	sharedModes = []string{"in access share mode", "in row share mode", "in row exclusive mode", "in share mode", "read"}
)

// control reads the statements that need no grammar and whose spelling differs most. It returns nil for the rest.
func control(ts tokens) *Statement {
	switch {
	case ts.accept("begin", "start transaction"):
		return &Statement{Verb: Begin, Isolation: isolation(ts)}
	case ts.accept("commit", "end"):
		return &Statement{Verb: Commit}
	case ts.accept("rollback", "abort"):
		if ts.contains("to") {
			return &Statement{Verb: RollbackToSavepoint}
		}
		return &Statement{Verb: Rollback}
	case ts.accept("savepoint"):
		return &Statement{Verb: Savepoint}
	case ts.has(0, "set") && ts.contains("transaction", "transaction_isolation"):
		return &Statement{Verb: SetTransaction, Isolation: isolation(ts)}
	case ts.accept("lock tables", "lock table", "lock"):
		s := &Statement{Verb: LockTable, Lock: ForUpdate}
		if ts.contains(sharedModes...) {
			s.Lock = ForShare
		}
		return withTables(s, ts)
	case ts.accept("truncate table", "truncate"):
		return withTables(&Statement{Verb: Delete}, ts)
	case ts.at(0).in(otherVerbs):
		return &Statement{}
	}
	return nil
}

func withTables(s *Statement, list tokens) *Statement {
	for i, item := range list.split(",") {
		item.accept("only")
		if name := known(item.name()); i == 0 {
			s.Table = name
		} else if name != "" {
			s.Joined = append(s.Joined, name)
		}
	}
	return s
}

func isolation(ts tokens) string {
	value := strings.ReplaceAll(strings.ToLower(ts.at(len(ts)-1).text), "-", " ")
	for _, level := range isolationLevels {
		if ts.contains(level) || value == level {
			return level
		}
	}
	return ""
}
