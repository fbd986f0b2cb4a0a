package idem

import (
	"errors"
	"fmt"
)

// The guard's answers. Test for them with [errors.Is].
var (
	// ErrNoKey means that Key.ID is empty.
	ErrNoKey = errors.New("idem: the request has no idempotency key")
	// ErrBadKey means that Key.ID is too long, or is not text.
	ErrBadKey = fmt.Errorf("idem: an idempotency key must be UTF-8 text of at most %d bytes, with no control characters", MaxKeyBytes)
	// ErrNoScope means that Key.Scope is empty.
	ErrNoScope = errors.New("idem: the key has no scope; name its owner, or use idem.Global")
	// ErrMismatch means that the key was used for a different request.
	ErrMismatch = errors.New("idem: the key was used for a different request")
	// ErrInFlight means that another run of the key outlasted Config.Wait.
	ErrInFlight = errors.New("idem: a request with this key is still running")
	// ErrTryLater means that nothing happened and no attempt was counted.
	// The work of [Do] may return it, wrapped or not, to the same effect.
	ErrTryLater = errors.New("idem: try again later")
	// ErrUnknown means that the work may have taken effect. Do not report a
	// failure, and do not switch to a new key: ask again with the same one.
	ErrUnknown = errors.New("idem: the outcome is unknown")
	// ErrDead means that the key failed too often and waits for [Guard.Free].
	ErrDead = errors.New("idem: the key failed too often and is a dead letter")
	// ErrExpired means that the key was used, but its outcome is no longer kept.
	ErrExpired = errors.New("idem: the key was used, and its outcome has expired")
)

// A Rejection is a final refusal, made by [Reject]. Find it with [errors.As].
type Rejection struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *Rejection) Error() string { return "rejected: " + r.Code + ": " + r.Message }

// Reject is the error with which work refuses a request for good. [Do] rolls
// the work back, and every duplicate gets the same [Rejection].
func Reject(code, message string) error {
	return &Rejection{Code: code, Message: message}
}

type notSentError struct{ error }

func (e notSentError) Unwrap() error { return e.error }

// NotSent marks an error from the work of [Call] as one that certainly had no
// effect, such as a refused connection, so that the key may run again.
// A time-out is never such an error. NotSent(nil) is nil.
func NotSent(err error) error {
	if err == nil {
		return nil
	}
	return notSentError{err}
}

var errPanicked = errors.New("idem: the work panicked")

// mark adds one of the guard's answers to cause.
func mark(answer, cause error) error {
	if errors.Is(cause, answer) {
		return cause
	}
	return fmt.Errorf("%w: %w", answer, cause)
}
