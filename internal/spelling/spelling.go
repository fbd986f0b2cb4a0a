// Package spelling suggests what a misspelt name was meant to be.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the cost of a comparison. No known name comes near it.
const longest = 100

// Nearest returns the known name that takes the fewest edits to reach, and their number. known must not be empty.
func Nearest(name string, known []string) (nearest string, edits int) {
	name = strings.ToLower(name[:min(len(name), longest)])
	distance := func(to string) int { return levenshtein.ComputeDistance(name, to) }
	nearest = slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return nearest, distance(nearest)
}

// Unknown says that name is no known thing of its kind, and names the nearest that is.
func Unknown(kind, name string, known []string) string {
	nearest, _ := Nearest(name, known)
	return fmt.Sprintf("unknown %s %.*q; the nearest is %q", kind, longest, name, nearest)
}
