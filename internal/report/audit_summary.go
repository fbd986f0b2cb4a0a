package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

// summary counts the required operations by status, and the unlisted ones, which are never required.
type summary struct {
	Required   int `json:"required"`
	Guarded    int `json:"guarded"`
	Trusted    int `json:"trusted"`
	Exempt     int `json:"exempt"`
	Harmless   int `json:"harmless"`
	Unguarded  int `json:"unguarded"`
	Unverified int `json:"unverified"`
	Unlisted   int `json:"unlisted"`
}

func summarise(operations []result.Operation) summary {
	var sum summary
	required := map[result.Status]int{}
	for _, operation := range operations {
		if operation.Required {
			sum.Required++
			required[operation.Status]++
		}
		if operation.Unlisted {
			sum.Unlisted++
		}
	}
	sum.Guarded, sum.Trusted = required[result.Guarded], required[result.Trusted]
	sum.Exempt, sum.Harmless = required[result.Exempt], required[result.Harmless]
	sum.Unguarded, sum.Unverified = required[result.Unguarded], required[result.Unverified]
	return sum
}

// tally is how many required operations have one status.
type tally struct {
	Status  result.Status
	Meaning string
	Count   int
}

// Tallies lists the statuses, the most urgent first.
func (s summary) Tallies() []tally {
	return []tally{
		{result.Unguarded, "A repeated request can take effect twice.", s.Unguarded},
		{result.Unverified, "Part of the code could not be followed, so nothing is promised.", s.Unverified},
		{result.Trusted, "The policy vouches for a guard that the code does not show.", s.Trusted},
		{result.Guarded, "The code shows that no effect can happen twice.", s.Guarded},
		{result.Exempt, "The policy excuses it, and gives a reason.", s.Exempt},
		{result.Harmless, "It does nothing that would matter if repeated.", s.Harmless},
	}
}

// Outcome is pass, fail, incomplete, or empty when nothing is required and so nothing is shown.
func (d auditDocument) Outcome() string {
	switch {
	case !d.Complete:
		return "incomplete"
	case slices.ContainsFunc(d.Operations, result.Operation.NeedsAttention):
		return "fail"
	case d.Summary.Required == 0:
		return "empty"
	}
	return "pass"
}

// Verdict tells the outcome in a sentence or two.
func (d auditDocument) Verdict() string {
	var sentences []string
	if !d.Complete {
		sentences = append(sentences, "Some packages could not be loaded, so this audit is incomplete.")
	}
	if d.Summary.Required == 0 {
		sentences = append(sentences, "No operation is required to be idempotent.")
	} else {
		var counts []string
		for _, tally := range d.Summary.Tallies() {
			if tally.Count > 0 {
				counts = append(counts, fmt.Sprintf("%d %s", tally.Count, tally.Status))
			}
		}
		sentences = append(sentences, operationCount(d.Summary.Required)+" must be idempotent: "+strings.Join(counts, ", ")+".")
	}
	if d.Summary.Unlisted > 0 {
		sentences = append(sentences, "The policy leaves out "+operationCount(d.Summary.Unlisted)+" that can move money.")
	}
	return strings.Join(sentences, " ")
}

func operationCount(n int) string {
	if n == 1 {
		return "1 operation"
	}
	return fmt.Sprintf("%d operations", n)
}
