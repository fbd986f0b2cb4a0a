//go:build !linux

package cli

func reserveHugePages(int64) {}
