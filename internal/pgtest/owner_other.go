//go:build !unix

package pgtest

import (
	"errors"
	"os/exec"
)

type owner struct{}

var errNeedsUnix = errors.New("a throwaway server needs a Unix system; set DATABASE_URL, or use WSL")

func serverOwner() (owner, error)      { return owner{}, errNeedsUnix }
func (owner) tempDir() (string, error) { return "", errNeedsUnix }
func (owner) give(string) error        { return errNeedsUnix }
func (owner) apply(*exec.Cmd)          {}
