package report

import (
	"cmp"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

// fact is one labelled line about the audit itself.
type fact struct{ Label, Value string }

// Facts tells what was audited, and with what.
func (d auditDocument) Facts() []fact {
	p := d.Provenance
	commit, policy := "not in a git checkout", "none"
	switch {
	case p.Commit != "" && p.Clean:
		commit = p.Commit + ", clean tree"
	case p.Commit != "":
		commit = p.Commit + ", with uncommitted changes"
	}
	if p.PolicyFile != "" {
		policy = p.PolicyFile + ", digest " + p.PolicyDigest
	}
	return []fact{
		{"Module", p.Module},
		{"Commit", commit},
		{"Policy", policy},
		{"Disabled checks", cmp.Or(strings.Join(d.Disabled, ", "), "none")},
		{"Build tags", cmp.Or(strings.Join(p.Tags, ", "), "none")},
		{"Tool", "idemlint " + p.Version},
	}
}

// standing says why the audit holds an operation to account, or that it does not.
func standing(operation result.Operation) string {
	switch {
	case operation.Unlisted:
		return "missing from the policy"
	case operation.Declared:
		return "required, declared in the code"
	case operation.Required:
		return "required by the policy"
	}
	return "not required"
}

// guardFacts answers what a reviewer asks of a guard.
func guardFacts(guard result.Guard) []fact {
	if guard.Trusted {
		return []fact{{"Evidence", "the policy's word; not shown by the code"}}
	}
	duplicate := "a refusal, not the stored answer"
	if guard.Replays {
		duplicate = "the stored answer"
	}
	return []fact{
		{"Key from", cmp.Or(guard.Key, "not known")},
		{"Remembered", cmp.Or(guard.Lifetime, "not known")},
		{"A duplicate gets", duplicate},
	}
}
