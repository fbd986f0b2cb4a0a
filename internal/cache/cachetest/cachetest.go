// Package cachetest keeps tests out of the user's cache.
package cachetest

import (
	"log"
	"os"
	"testing"
)

// Run runs the tests with one new cache among them, unless IDEMLINT_CACHE names one. It returns their exit status.
func Run(m *testing.M) int {
	if os.Getenv("IDEMLINT_CACHE") != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "idemlint-cache-")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.Setenv("IDEMLINT_CACHE", dir); err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return m.Run()
}
