//go:build fixed

package main

const buildTags = "fixed"

var (
	wantGuarded = []string{
		"POST /support/credits", "POST /v1/payments", "POST /v1/payouts", "POST /v1/transfers",
		"POST /v1/vouchers/{code}/redeem", "POST /webhooks/deposits",
	}
	wantFindings []string
)
