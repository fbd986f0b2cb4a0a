package run

import (
	"cmp"

	"github.com/idemlint/idemlint/internal/result"
)

func comparePositions(a, b result.Position) int {
	return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
}

func compareFindings(a, b result.Finding) int {
	return cmp.Or(comparePositions(a.Position, b.Position), cmp.Compare(a.Check, b.Check),
		cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Message, b.Message))
}

func compareOperations(a, b result.Operation) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), comparePositions(a.Position, b.Position), cmp.Compare(a.Function, b.Function))
}
