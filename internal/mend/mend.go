// Package mend rewrites the syntax of a package that does not type-check until it does, and loses as little as it can.
// A type that is not known becomes the empty interface, and a value or a call that is not known becomes a call of a
// stand-in. Where that is not enough, a function loses its body, and at last a declaration goes.
package mend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// The rounds of one package. A fault can hide those that follow from it, so each round has a new type check.
const (
	patientRounds = 6  // in which an expression may wait for the type of its variable
	finerRounds   = 10 // in which expressions are rewritten
	maxRounds     = 20
)

// Fault is a place that does not type-check.
type Fault struct {
	Pos   token.Pos
	Cause string
}

// Loss is a function that could not be kept.
type Loss struct {
	Fault
	Name string
}

// Mender mends the files of one package, in place.
type Mender struct {
	// StandIns holds what the mended files refer to. They import it by its path.
	StandIns *types.Package
	Losses   []Loss

	files   []*ast.File
	round   int
	emptied map[*ast.FuncDecl]bool
	aliases map[types.Type]string
	extents map[ast.Node]extent // of declarations and their specifications as written, since mending moves their ends
}

type extent struct{ from, to token.Pos }

// New returns a mender of the files.
func New(files []*ast.File) *Mender {
	standIns := types.NewPackage(Path, "unknown")
	standIns.MarkComplete()
	m := &Mender{
		StandIns: standIns, files: files,
		emptied: map[*ast.FuncDecl]bool{}, aliases: map[types.Type]string{}, extents: map[ast.Node]extent{},
	}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node.(type) {
			case ast.Decl, ast.Spec:
				m.extents[node] = extent{node.Pos(), node.End() - 1}
			}
		}
		importStandIns(file)
	}
	return m
}

// Mend makes one round of changes, given the outcome of the latest type check. It returns false if it gives up.
func (m *Mender) Mend(pkg *types.Package, info *types.Info, faults []Fault) bool {
	if m.round++; m.round > maxRounds {
		return false
	}
	r := &rewriter{Mender: m, pkg: pkg, info: info, faults: slices.Clone(faults), untyped: map[types.Object]bool{}}
	slices.SortStableFunc(r.faults, func(a, b Fault) int { return int(a.Pos - b.Pos) })
	steps := []func(*ast.File){r.mendTypes, r.mendValues, r.discard}
	if m.round > finerRounds {
		steps = steps[2:]
	}
	for _, step := range steps {
		for _, file := range m.files {
			step(file)
		}
		if r.changed {
			return true
		}
	}
	return r.waited
}

// rewriter is one round.
type rewriter struct {
	*Mender
	pkg    *types.Package
	info   *types.Info
	faults []Fault // by position
	// untyped holds the variables that had no type, and will be empty interfaces after this round.
	untyped map[types.Object]bool
	// decl is the declaration at hand, and results those of the innermost function.
	decl            ast.Decl
	results         *types.Tuple
	changed, waited bool
}

// faultIn returns the first fault from one position to another, or nil.
func (r *rewriter) faultIn(from, to token.Pos) *Fault {
	i, _ := slices.BinarySearchFunc(r.faults, from, func(f Fault, pos token.Pos) int { return int(f.Pos - pos) })
	if i < len(r.faults) && r.faults[i].Pos <= to {
		return &r.faults[i]
	}
	return nil
}

// faultOf returns the first fault in a declaration or one of its specifications, or nil.
func (r *rewriter) faultOf(node ast.Node) *Fault {
	written, ok := r.extents[node]
	if !ok {
		return nil
	}
	return r.faultIn(written.from, written.to)
}
