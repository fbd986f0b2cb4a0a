//go:build !fixed

package main

const buildTags = ""

var (
	wantGuarded  = []string{"POST /webhooks/deposits"}
	wantFindings = []string{
		"fresh-key", "missing-guard", "missing-guard", "missing-guard", "missing-guard",
		"racy-insert", "racy-update", "timeout-as-failure", "unlisted-operation",
	}
)
