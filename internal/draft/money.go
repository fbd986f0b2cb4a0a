package draft

import (
	"slices"
	"strings"
	"unicode"

	"github.com/jinzhu/inflection"

	"github.com/idemlint/idemlint/internal/result"
)

// The words, in the singular, that make a table or a column look like money.
var (
	moneyTables = strings.Fields(`balance bill billing cashback charge chargeback checkout coupon credit debit deposit
		disbursement donation escrow fee giftcard invoice ledger loan order payment payout posting purchase recharge
		redemption refund remittance reward settlement topup transaction transfer voucher wallet withdrawal`)
	moneyColumns = strings.Fields(`amount balance cent cost credit currency debit fee money msat price quota sat satoshi subtotal`)
)

// whyMoney says what makes an effect look like money, or nothing where it does not.
func whyMoney(effect result.Effect) string {
	switch {
	case effect.Table == "" && effect.Payment:
		return effect.Description
	case effect.Table == "":
		return ""
	}
	for _, column := range effect.Columns {
		// A column such as credit_id or fee_type only refers to money.
		if parts := words(column); hasAny(parts, moneyColumns) && !hasAny(parts[len(parts)-1:], []string{"id", "type", "at", "name"}) {
			return "it has the column " + column
		}
	}
	if hasAny(words(effect.Table), moneyTables) {
		return "by its name"
	}
	return ""
}

func words(name string) []string {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	for i, part := range parts {
		parts[i] = inflection.Singular(part)
	}
	return parts
}

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}
