package idemhttp

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/idemlint/idemlint/runtime/idem"
)

// A problem is an RFC 9457 error body. Code is stable, for clients to switch on.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	retry  bool
}

func (p *problem) Error() string { return p.Detail }

var problems = []struct {
	cause   error
	problem problem
}{
	{idem.ErrUnknown, problem{Status: http.StatusServiceUnavailable, Code: "outcome_unknown", retry: true,
		Detail: "The request may have taken effect. Send it again with the same key to find out."}},
	{idem.ErrNoKey, problem{Status: http.StatusBadRequest, Code: "key_missing",
		Detail: "This request needs an idempotency key."}},
	{idem.ErrBadKey, problem{Status: http.StatusBadRequest, Code: "key_invalid",
		Detail: fmt.Sprintf("Send one idempotency key, quoted or bare, as text of at most %d bytes.", idem.MaxKeyBytes)}},
	{idem.ErrInFlight, problem{Status: http.StatusConflict, Code: "in_flight", retry: true,
		Detail: "A request with this key is still running."}},
	{idem.ErrMismatch, problem{Status: http.StatusUnprocessableEntity, Code: "key_reused",
		Detail: "This key was used for a different request."}},
	{idem.ErrExpired, problem{Status: http.StatusGone, Code: "outcome_expired",
		Detail: "A request with this key was completed, and its response is no longer kept."}},
	{idem.ErrDead, problem{Status: http.StatusServiceUnavailable, Code: "dead_letter",
		Detail: "Requests with this key failed too often. It is a dead letter until an operator frees it."}},
	{idem.ErrTryLater, problem{Status: http.StatusServiceUnavailable, Code: "try_later", retry: true,
		Detail: "The request had no effect. Send it again with the same key."}},
}

// problemFor never quotes err, which can hold details of the server.
func problemFor(err error) problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return *p
	}
	if rejection, ok := errors.AsType[*idem.Rejection](err); ok { // an operator's idem.Refused
		return problem{Status: http.StatusUnprocessableEntity, Code: rejection.Code, Detail: rejection.Message}
	}
	for _, known := range problems {
		if errors.Is(err, known.cause) {
			return known.problem
		}
	}
	return problem{Status: http.StatusInternalServerError, Code: "internal", Detail: "The request could not be completed."}
}

func writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	p := problemFor(err)
	p.Title = http.StatusText(p.Status)
	if p.Status >= http.StatusInternalServerError && r.Context().Err() == nil {
		slog.ErrorContext(r.Context(), "idemhttp: request not completed", "method", r.Method, "path", r.URL.Path, "error", err)
	}
	w.Header().Set("Content-Type", "application/problem+json")
	if p.retry {
		w.Header().Set("Retry-After", "1")
	}
	body, _ := json.Marshal(p) // strings and a number always encode
	write(w, p.Status, body)
}
