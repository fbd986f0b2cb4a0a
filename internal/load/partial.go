package load

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strconv"
	"strings"

	"github.com/idemlint/idemlint/internal/mend"
)

// dropUnparsed goes on without the files that are not Go, unless that leaves none.
func (u *unit) dropUnparsed() {
	isUnparsed := func(file *parsedFile) bool { return file.err != nil }
	parsed := slices.DeleteFunc(slices.Clone(u.syntax), isUnparsed)
	for _, file := range u.syntax {
		if !isUnparsed(file) {
			continue
		}
		at, cause := u.place(file.err)
		if len(parsed) == 0 {
			u.fault = u.faultAt(at, cause)
			return
		}
		u.gaps = append(u.gaps, *gapAt(at, "this file was not analysed", cause))
	}
	u.syntax = parsed
}

// dropMissingImports removes the imports that cannot be had, which leaves their uses to be mended.
func (c *checker) dropMissingImports(u *unit) {
	missing := map[string]bool{}
	for _, imported := range u.imports {
		need, export := u.needs[imported.path], c.exports[imported.path]
		switch {
		case need != nil && need.fault != nil:
			u.notePartial(imported.at, "it imports "+imported.path+", which did not load")
		case export != nil && export.failure != "":
			u.notePartial(imported.at, export.failure)
		default:
			continue
		}
		missing[imported.path] = true
	}
	if len(missing) == 0 {
		return
	}
	isMissing := func(spec ast.Spec) bool {
		path, _ := strconv.Unquote(spec.(*ast.ImportSpec).Path.Value)
		return missing[path]
	}
	for _, file := range u.trees() {
		file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != token.IMPORT {
				return false
			}
			group.Specs = slices.DeleteFunc(group.Specs, isMissing)
			return len(group.Specs) == 0
		})
	}
}

// notePartial records the first reason why the package is not all there. Later ones mostly follow from it.
func (u *unit) notePartial(at token.Position, cause string) {
	if len(u.gaps) == 0 {
		u.gaps = append(u.gaps, *gapAt(at, "package "+u.path+" was analysed only in part", cause))
	}
}

// checkAndMend leaves the package either free of type errors, which SSA needs, or with a fault.
func (c *checker) checkAndMend(u *unit) error {
	position := func(pos token.Pos) token.Position { return c.prog.Fset.PositionFor(pos, u.usesCgo) }
	for {
		mistakes := c.check(u)
		if len(mistakes) > 0 {
			u.notePartial(position(mistakes[0].Pos), mistakes[0].Msg+u.likelyCause())
		}
		faults := faultsAmong(mistakes)
		if len(faults) == 0 {
			var err error
			if faults, err = c.unknownUses(u); err != nil {
				return err
			}
		}
		if len(faults) == 0 {
			break
		}
		first := faults[0]
		u.notePartial(position(first.Pos), first.Cause)
		if u.mender == nil {
			u.mender = mend.New(u.trees())
		}
		if u.foreign || !u.mender.Mend(u.types, u.info, faults) {
			u.fault = u.faultAt(position(first.Pos), first.Cause)
			return nil
		}
	}
	if u.mender != nil {
		for _, loss := range u.mender.Losses {
			u.gaps = append(u.gaps, *gapAt(position(loss.Pos), "function "+loss.Name+" was not analysed", loss.Cause))
		}
	}
	return nil
}

// faultsAmong leaves out the complaints about what is not used, which do SSA no harm.
func faultsAmong(mistakes []types.Error) []mend.Fault {
	var faults []mend.Fault
	for _, mistake := range mistakes {
		if !mistake.Soft || !strings.Contains(mistake.Msg, "and not used") {
			faults = append(faults, mend.Fault{Pos: mistake.Pos, Cause: mistake.Msg})
		}
	}
	return faults
}

// likelyCause returns a remark for a type error that may not be the package's own doing.
func (u *unit) likelyCause() string {
	if checkable(u.goVersion) != u.goVersion {
		return fmt.Sprintf(" (the module is for %s, and idemlint was built with %s)", u.goVersion, newestLanguage)
	}
	for _, path := range sortedKeys(u.needs) {
		if len(u.needs[path].gaps) > 0 {
			return " (it imports " + path + ", which loaded only in part)"
		}
	}
	return ""
}

// language returns the version of Go to check against. Stand-ins are generic, and loops mean the same up to Go 1.21.
func (u *unit) language() string {
	if u.mender != nil && version.Compare(u.goVersion, "go1.21") < 0 {
		return "go1.21"
	}
	return checkable(u.goVersion)
}
