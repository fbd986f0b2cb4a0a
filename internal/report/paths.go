package report

import (
	"fmt"
	"path/filepath"

	"github.com/idemlint/idemlint/internal/result"
)

// base is the folder that printed paths are relative to. Its methods return copies, in which no list is nil.
type base string

func (b base) file(name string) string {
	if relative, err := filepath.Rel(string(b), name); err == nil {
		name = relative
	}
	return filepath.ToSlash(name)
}

func (b base) position(at result.Position) result.Position {
	at.File = b.file(at.File)
	return at
}

func (b base) note(note result.Note) result.Note {
	note.File = b.file(note.File)
	return note
}

func (b base) finding(finding result.Finding) result.Finding {
	finding.File = b.file(finding.File)
	finding.Related = mapped(finding.Related, b.note)
	return finding
}

func (b base) unanalysed(gap result.Unanalysed) result.Unanalysed {
	gap.File = b.file(gap.File)
	return gap
}

func (b base) operation(operation result.Operation) result.Operation {
	operation.File = b.file(operation.File)
	operation.Remarks = mapped(operation.Remarks, b.note)
	operation.Effects = mapped(operation.Effects, func(effect result.Effect) result.Effect {
		effect.File = b.file(effect.File)
		effect.Path = mapped(effect.Path, b.note)
		return effect
	})
	operation.Guards = mapped(operation.Guards, func(guard result.Guard) result.Guard {
		guard.File = b.file(guard.File)
		return guard
	})
	return operation
}

// place writes file:line:column, without the parts that are not known.
func place(at result.Position) string {
	switch {
	case at.Line == 0:
		return at.File
	case at.Column == 0:
		return fmt.Sprintf("%s:%d", at.File, at.Line)
	}
	return fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column)
}

// line writes file:line, for readers who have no use for a column.
func line(at result.Position) string {
	at.Column = 0
	return place(at)
}

// Line writes file:line, with the path relative to dir.
func Line(at result.Position, dir string) string {
	return line(base(dir).position(at))
}

func gapLine(gap result.Unanalysed) string { return place(gap.Position()) }
