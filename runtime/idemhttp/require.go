// Package idemhttp guards HTTP handlers with [idem.Do], as the IETF draft
// "The Idempotency-Key HTTP Header Field" describes.
//
// The handler runs inside the guard's transaction, which it reaches through
// [idem.DB] and the request's context. Its status decides what happens:
//
//	5xx                       rolled back, and one attempt is counted
//	404, 408, 409, 425, 429   rolled back, and none is counted
//	anything else             committed, stored and replayed to duplicates
//
// The response is held until the commit, so the handler cannot stream.
package idemhttp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/idemlint/idemlint/runtime/idem"
)

const (
	// Operation is the name under which idem lists and repairs HTTP keys. All
	// routes share it, so a key reused on another route is a mismatch.
	Operation = "http"
	// ReplayedHeader is "true" on a stored response.
	ReplayedHeader = "Idempotent-Replayed"
	// DefaultMaxBody bounds request and response bodies, which are held in memory.
	DefaultMaxBody = 1 << 20
)

// An Option changes the middleware that [Require] returns.
type Option func(*middleware)

// KeyFrom takes the key from somewhere other than the Idempotency-Key header,
// such as a webhook's event id. key returns "" for a request that has none.
func KeyFrom(key func(r *http.Request, body []byte) string) Option {
	return func(m *middleware) {
		m.key = func(r *http.Request, body []byte) (string, error) { return key(r, body), nil }
	}
}

// MaxRequestBody replaces [DefaultMaxBody] for requests. A longer one gets 413.
func MaxRequestBody(bytes int64) Option { return func(m *middleware) { m.maxRequest = bytes } }

// MaxResponseBody replaces [DefaultMaxBody] for responses. A longer one is
// rolled back, and the client gets 500.
func MaxResponseBody(bytes int64) Option { return func(m *middleware) { m.maxResponse = bytes } }

type middleware struct {
	guard                   *idem.Guard
	scope                   func(*http.Request) string
	key                     func(*http.Request, []byte) (string, error)
	maxRequest, maxResponse int64
}

// Require returns middleware that demands an idempotency key of every request,
// whatever its method, and runs the handler once for each key.
//
// scope names the key's owner. Mount the middleware after authorisation: a
// replay never reaches the handler, nor any check inside it.
func Require(guard *idem.Guard, scope func(*http.Request) string, options ...Option) func(http.Handler) http.Handler {
	if guard == nil || scope == nil {
		panic("idemhttp: Require needs a guard and a scope")
	}
	m := &middleware{guard: guard, scope: scope, key: headerKey, maxRequest: DefaultMaxBody, maxResponse: DefaultMaxBody}
	for _, option := range options {
		option(m)
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := m.serve(w, r, next); err != nil {
				writeProblem(w, r, err)
			}
		})
	}
}

// serve returns an error only if it has written nothing.
func (m *middleware) serve(w http.ResponseWriter, r *http.Request, next http.Handler) error {
	body, err := m.readBody(w, r)
	if err != nil {
		return err
	}
	id, err := m.key(r, body)
	if err != nil {
		return err
	}
	request := fmt.Appendf(nil, "%s %s?%s\n%s", r.Method, r.URL.EscapedPath(), r.URL.RawQuery, body)

	held := newHeldResponse(w.Header(), m.maxResponse)
	stored, replayed, err := idem.Do(r.Context(), m.guard, Operation, idem.Key{Scope: m.scope(r), ID: id}, request,
		func(ctx context.Context, _ pgx.Tx, _ []byte) ([]byte, error) {
			guarded := r.WithContext(ctx)
			guarded.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(held, guarded)
			return held.outcome()
		})
	_, unstored := errors.AsType[unstoredStatus](err)
	switch {
	case replayed && err == nil:
		return replay(w, stored)
	case err == nil, unstored:
		held.send(w)
		return nil
	}
	return err
}

func (m *middleware) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, m.maxRequest))
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, &problem{Status: http.StatusRequestEntityTooLarge, Code: "body_too_large",
			Detail: fmt.Sprintf("The request body is over %d bytes.", tooLarge.Limit)}
	}
	if err != nil {
		return nil, &problem{Status: http.StatusBadRequest, Code: "body_unreadable", Detail: "The request body could not be read."}
	}
	return body, nil
}
