package verdict

import "github.com/idemlint/idemlint/internal/flow"

// Isolated narrows the study's answer: a level that is only possible silences a finding, but proves no guard.
func (j *judge) Isolated(read, write *flow.Event) bool {
	return j.Study.Isolated(read, write) && read.Tx.Isolation != flow.PerhapsSerializable
}
