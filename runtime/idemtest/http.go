package idemtest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/idemlint/idemlint/runtime/idem"
)

// A Response is the part of an HTTP answer on which duplicates must agree.
type Response struct {
	Status int
	Body   string
}

// HTTP makes a Case.Send that serves a request from newRequest with handler.
// It reads 409, 425, 429 and 503 as "try later", and any other 5xx as a failure.
func HTTP(handler http.Handler, newRequest func() *http.Request) func(context.Context) (Response, error) {
	return func(context.Context) (Response, error) {
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, newRequest()) // its own context may carry the caller's identity
		response := Response{Status: recorder.Code, Body: recorder.Body.String()}
		switch response.Status {
		case http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests, http.StatusServiceUnavailable:
			return response, fmt.Errorf("%w: %+v", idem.ErrTryLater, response)
		}
		if response.Status >= http.StatusInternalServerError {
			return response, fmt.Errorf("the handler failed: %+v", response)
		}
		return response, nil
	}
}
