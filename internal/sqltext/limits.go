package sqltext

import (
	"errors"
	"fmt"
)

// The limits on one statement. Past them, respelling or the parser would overflow its stack or crawl.
const (
	maxSize    = 256 << 10 // bytes
	maxNesting = 32        // parentheses and brackets inside one another
	maxJoins   = 1000
	maxRereads = 64 // it allows six levels of "((SELECT"
)

var (
	errTooLong           = fmt.Errorf("the statement is longer than %d KiB", maxSize>>10)
	errTooDeep           = fmt.Errorf("parentheses are nested more than %d deep", maxNesting)
	errTooManyJoins      = fmt.Errorf("the statement has more than %d joins", maxJoins)
	errSubqueriesTooDeep = errors.New("subqueries in double parentheses are nested more than 6 deep")

	queryWords = words("select with values table")
)

// checkLimits refuses what would be slow to read. The parser reads a subquery once for each of the parentheses that
// stand right before it, and that multiplies as they nest.
func checkLimits(ts tokens) error {
	rereads := []int{1} // at each open level
	run, joins := 0, 0
	for i, t := range ts {
		if run++; !t.is("(") {
			run = 0
		}
		times := rereads[len(rereads)-1]
		switch {
		case t.is("(") && ts.at(i+1).in(queryWords):
			rereads = append(rereads, times*run)
		case t.opens():
			rereads = append(rereads, times)
		case t.closes() && len(rereads) > 1:
			rereads = rereads[:len(rereads)-1]
		case t.is("join"):
			joins++
		}
		switch {
		case len(rereads) > maxNesting+1:
			return errTooDeep
		case rereads[len(rereads)-1] > maxRereads:
			return errSubqueriesTooDeep
		case joins > maxJoins:
			return errTooManyJoins
		}
	}
	return nil
}
