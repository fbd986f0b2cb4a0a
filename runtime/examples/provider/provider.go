// Package provider sends payouts to a bank whose answer can time out, and
// later settles the ones that did by asking the bank.
package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"github.com/idemlint/idemlint/runtime/idem"
)

const operation = "payout"

// Payouts sends each payout at most once.
type Payouts struct {
	Guard   *idem.Guard
	Client  *http.Client
	BankURL string
	// Options holds idem.ProviderDeduplicates, if the bank promises that.
	Options []idem.CallOption
}

// Send returns the bank's id for the transfer. On idem.ErrUnknown, show the
// payout as pending: the money may have left.
func (p Payouts) Send(ctx context.Context, key idem.Key, amount int64) (transferID string, err error) {
	transferID, _, err = idem.Call(ctx, p.Guard, operation, key, amount, func(ctx context.Context, amount int64) (string, error) {
		query := reference(key)
		query.Set("amount", strconv.FormatInt(amount, 10))
		// Not "Idempotency-Key": net/http itself resends a request that has that
		// header, which is safe only with a bank that honours it.
		status, body, err := p.ask(ctx, http.MethodPost, query, http.Header{"X-Request-Key": {idem.ProviderKey(ctx, "transfer")}})
		if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
			return "", idem.NotSent(err)
		}
		switch {
		case err != nil:
			return "", err
		case status == http.StatusOK:
			return body, nil
		case status == http.StatusPaymentRequired:
			return "", idem.Reject("declined", body)
		}
		return "", fmt.Errorf("the bank answered %d", status) // even a 500 may have paid
	}, p.Options...)
	return transferID, err
}

// Reconcile settles the unknown payouts that the bank has a record of. It leaves
// the others to a person, since a request that is not there may still arrive.
func (p Payouts) Reconcile(ctx context.Context) error {
	entries, err := p.Guard.List(ctx, idem.Unknown, 1000)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Operation != operation {
			continue
		}
		status, transferID, err := p.ask(ctx, http.MethodGet, reference(entry.Key), http.Header{})
		if err == nil && status == http.StatusOK {
			err = p.Guard.Resolve(ctx, operation, entry.Key, idem.Happened(transferID))
		}
		if err != nil && !errors.Is(err, idem.ErrNotStuck) { // another instance was first
			return err
		}
	}
	return nil
}

func reference(key idem.Key) url.Values {
	return url.Values{"merchant": {key.Scope}, "reference": {key.ID}}
}

func (p Payouts) ask(ctx context.Context, method string, query url.Values, header http.Header) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, p.BankURL+"/transfers?"+query.Encode(), nil)
	if err != nil {
		return 0, "", err
	}
	request.Header = header
	// After a redirect, a refused connection would not show that nothing was sent.
	client := *p.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}
