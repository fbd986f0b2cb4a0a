package callgraph

import "slices"

// IsCalledFrom reports whether pick accepts f, or a function that leads to it. It is false for nil.
func (f *Func) IsCalledFrom(pick func(*Func) bool) bool {
	seen := map[*Func]bool{nil: true}
	var search func(*Func) bool
	search = func(fn *Func) bool {
		if seen[fn] {
			return false
		}
		seen[fn] = true
		return pick(fn) || slices.ContainsFunc(fn.Callers, search)
	}
	return search(f)
}
