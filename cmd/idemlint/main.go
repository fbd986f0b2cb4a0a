// Idemlint finds the places where a repeated or concurrent request takes effect twice.
//
// Run "idemlint help" for its commands and flags.
package main

import (
	"os"

	"github.com/idemlint/idemlint/internal/cli"
)

func main() { os.Exit(cli.Main()) }
