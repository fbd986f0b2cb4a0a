// Package bank is a client for the bank that carries out payouts.
package bank

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// ErrDeclined means that the bank has certainly not paid. After any other error it may have.
var ErrDeclined = errors.New("the bank declined the transfer")

// Client talks to the bank at URL.
type Client struct {
	URL string
}

// Send pays an amount into an account. The bank pays once for each key.
func (c *Client) Send(ctx context.Context, key, iban string, amount int64) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	form := url.Values{"iban": {iban}, "amount": {strconv.FormatInt(amount, 10)}}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/transfers", strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Idempotency-Key", key)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = res.Body.Close() }()
	switch res.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusPaymentRequired:
		return ErrDeclined
	}
	return fmt.Errorf("the bank answered %s", res.Status)
}
