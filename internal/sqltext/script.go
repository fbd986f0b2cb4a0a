package sqltext

import (
	"errors"
	"regexp"
	"strings"
)

// maxEmbedding bounds SQL in a string in SQL in a string.
const maxEmbedding = 4

var (
	dataVerbs = words("insert update delete copy replace with merge values")
	ddlVerbs  = words("create alter drop rename")
	// blockWords are followed by a statement in a procedural body.
	blockWords = words("begin then else loop ;")
	formatVerb = regexp.MustCompile(`%(\d+\$)?[ILs]`)
)

// ReadScript reads the changes that a migration or a dump makes. It passes over data statements without parsing
// them. What it cannot read becomes an Unreadable change, and the rest still counts.
func ReadScript(text string) Script {
	var r reader
	r.script(text)
	return r.Script
}

// StartsLikeScript reports whether text starts with a word that can start a statement. It is quick on any text.
func StartsLikeScript(text string) bool {
	first := (&lexer{text: text}).next()
	return first.in(otherVerbs) || first.in(dataVerbs) || first.is("begin") || first.is("select") || first.is("start")
}

type reader struct {
	Script
	base, depth int  // where the embedded text that is being read starts, and how deeply it is embedded
	stored      bool // that text is a routine's body, which runs later or never
}

func (r *reader) add(at token, change Change) {
	change.Offset = r.base + at.offset
	if r.stored && change.Action != Prune {
		if !makesKey(change) {
			return
		}
		change = Change{Offset: change.Offset, Table: change.Table, Err: errors.New("a stored routine makes a key, and may or may not be called")}
	}
	r.Changes = append(r.Changes, change)
}

func makesKey(c Change) bool { return c.Key != nil && c.Key.Unique && !HasHole(c.Table) }

func (r *reader) script(text string) {
	source := splitter{lexer: lexer{text: text}}
	for {
		ts := source.statement(dataVerbs)
		if source.err != nil {
			// An open quote swallows every later statement, so no one table is to blame.
			r.add(token{offset: source.start}, Change{Err: errors.Join(ErrScriptCut, source.err)})
			return
		}
		if ts == nil {
			return
		}
		r.Spelling.count(ts)
		r.statement(ts)
	}
}

// ErrScriptCut is in the error of a change after which the rest of a script could not be read.
var ErrScriptCut = errors.New("the rest of the file was not read")

func (r *reader) statement(ts tokens) {
	first := ts.at(0)
	switch {
	case isRoutine(ts):
		r.routine(ts)
	case first.in(ddlVerbs):
		r.definition(ts)
	case ts.accept("do"):
		r.embedded(ts, func(text string) { r.block(lex(text)) })
	case ts.accept("set search_path", "set local search_path", "set session search_path"):
		ts.accept("=", "to")
		name, _, _ := strings.Cut(ts.name(), ",")
		r.add(first, Change{Action: SetSearchPath, Name: known(name)})
	case first.is("select"), first.is("set"), first.is("prepare"), first.is("execute"), first.is("perform"), first.is("call"):
		r.dynamic(ts)
	case first.in(otherVerbs), control(ts) != nil:
	default: // a typing mistake or a directive, which matters only when it hides a definition
		if at := ts.find("table", "index", "unique"); at < len(ts) {
			if start := ts[:at].find("create", "alter", "drop"); start < at && ts[start-1].kind == holeToken {
				r.definition(ts[start:])
			} else {
				r.add(first, Change{Table: mentionedTable(ts), Err: errors.New("unknown statement " + quote(first.text, `"`))})
			}
		}
	}
}

func mentionedTable(ts tokens) string {
	ts = ts[min(ts.find("table", "on")+1, len(ts)):]
	ts.accept("if not exists", "if exists")
	ts.accept("only")
	return ts.name()
}

// embedded hands each string of a statement to read, with holes for what is joined to it or formatted into it.
func (r *reader) embedded(ts tokens, read func(text string)) {
	if r.depth == maxEmbedding {
		return
	}
	base := r.base
	r.depth++
	for i := 0; i < len(ts); i++ {
		if ts[i].kind != stringToken {
			continue
		}
		r.base = base + ts[i].offset
		text := ts[i].text
		if ts.has(i-2, "format (") {
			text = formatVerb.ReplaceAllLiteralString(text, Hole)
		}
		for ts.at(i + 1).is("||") {
			if i += 2; ts.at(i).kind == stringToken {
				text += ts[i].text
				continue
			}
			text += Hole
			for ts.at(i+1).is(".") || ts.at(i).is(".") || ts.at(i+1).is("(") {
				i = ts.skip(i+1) - 1
			}
		}
		read(text)
	}
	r.base, r.depth = base, r.depth-1
}

// dynamic reads a statement that may run or schedule the SQL in its strings.
func (r *reader) dynamic(ts tokens) {
	scheduled := r.stored
	for i, t := range ts {
		switch {
		case t.is("add_retention_policy") && ts.at(i+2).kind == stringToken:
			r.add(t, Change{Action: Prune, Table: strings.ToLower(ts[i+2].text)})
		case ts.has(i, "cron ."):
			scheduled = true
		}
	}
	r.embedded(ts, func(text string) {
		if !StartsLikeScript(text) {
			return
		}
		if scheduled {
			r.deletions(lex(text))
		}
		for _, statement := range lex(text).split(";") {
			if statement.at(0).in(ddlVerbs) && len(statement) > 2 {
				r.statement(statement)
			}
		}
	})
}

// block reads a procedural body. Its conditions are taken to hold: they nearly always ask whether the change that
// follows has been made already.
func (r *reader) block(ts tokens) {
	for _, piece := range ts.split(";") {
		for i, t := range piece {
			if i > 0 && !piece[i-1].in(blockWords) {
				continue
			}
			if t.in(ddlVerbs) || t.is("execute") || t.is("perform") || t.is("select") || t.is("set") {
				from := len(r.Changes)
				r.statement(piece[i:])
				for j := from; j < len(r.Changes); j++ {
					r.Changes[j].IfAbsent = true
				}
				break
			}
		}
	}
}

func (r *reader) routine(ts tokens) {
	if r.stored {
		return
	}
	r.stored = true
	read := func(body tokens) {
		r.deletions(body)
		r.block(body)
	}
	read(ts[1:])
	r.embedded(ts, func(text string) { read(lex(text)) })
	r.stored = false
}

func (r *reader) deletions(ts tokens) {
	for len(ts) > 0 {
		at := ts[0]
		if !ts.accept("delete from", "truncate table", "truncate") {
			ts.pop()
			continue
		}
		ts.accept("only")
		if !ts.has(0, "on") && !ts.has(0, "or") { // the event of a trigger
			r.add(at, Change{Action: Prune, Table: ts.name()})
		}
	}
}
