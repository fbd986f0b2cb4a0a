// Package memo keeps the answers of pure functions that are asked the same thing very often.
package memo

import (
	"regexp"
	"sync"
)

// Of returns a function that computes each answer about once, and is safe for concurrent use. It forgets nothing, so
// it suits keys that are few, such as the names in a module.
func Of[Key comparable, Answer any](compute func(Key) Answer) func(Key) Answer {
	var answers sync.Map
	return func(key Key) Answer {
		known, ok := answers.Load(key)
		if !ok {
			known, _ = answers.LoadOrStore(key, compute(key))
		}
		return known.(Answer)
	}
}

// Matcher returns a test of whether a name matches the regular expression.
func Matcher(pattern string) func(name string) bool {
	return Of(regexp.MustCompile(pattern).MatchString)
}
