package idemhttp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/runtime/idem"
)

// A heldResponse keeps the handler's answer from the client until the commit.
type heldResponse struct {
	inherited http.Header // set by outer middleware, which sets it anew for a replay
	header    http.Header
	sent      http.Header // header as it was at WriteHeader
	status    int
	body      []byte
	limit     int64
	overflow  error
}

func newHeldResponse(inherited http.Header, limit int64) *heldResponse {
	return &heldResponse{inherited: inherited, header: inherited.Clone(), limit: limit}
}

func (h *heldResponse) Header() http.Header { return h.header }

func (h *heldResponse) WriteHeader(status int) {
	if status < 100 || status > 999 {
		// net/http panics too, but that would be after the commit.
		panic(fmt.Sprintf("idemhttp: invalid status %d", status))
	}
	if h.status == 0 && status >= http.StatusOK {
		h.status, h.sent = status, h.header.Clone()
	}
}

func (h *heldResponse) Write(data []byte) (int, error) {
	h.WriteHeader(http.StatusOK)
	if int64(len(h.body)+len(data)) > h.limit {
		h.overflow = fmt.Errorf("idemhttp: the response is over %d bytes; see MaxResponseBody", h.limit)
	}
	if h.overflow != nil {
		return 0, h.overflow
	}
	h.body = append(h.body, data...)
	return len(data), nil
}

// An unstoredStatus rolls the handler back, and its answer is sent as it is.
type unstoredStatus int

func (s unstoredStatus) Error() string { return fmt.Sprintf("the handler answered %d", int(s)) }

// storedHead is the first line of a stored response, and the body follows it.
// Values are bytes because a header need not be UTF-8. It is a stored format.
type storedHead struct {
	Status int                 `json:"status"`
	Header map[string][][]byte `json:"header"`
}

// outcome is the response as it is stored, or the reason to roll it back.
func (h *heldResponse) outcome() ([]byte, error) {
	h.WriteHeader(http.StatusOK)
	switch {
	case h.overflow != nil:
		return nil, h.overflow
	case h.status >= http.StatusInternalServerError:
		return nil, unstoredStatus(h.status)
	case slices.Contains(tryLaterStatuses, h.status):
		return nil, fmt.Errorf("%w: %w", idem.ErrTryLater, unstoredStatus(h.status))
	}
	head := storedHead{Status: h.status, Header: map[string][][]byte{}}
	for name, values := range h.sent {
		if strings.EqualFold(name, "Set-Cookie") || slices.Equal(values, h.inherited[name]) {
			continue
		}
		for _, value := range values {
			head.Header[name] = append(head.Header[name], []byte(value))
		}
	}
	line, err := json.Marshal(head)
	return append(append(line, '\n'), h.body...), err
}

// tryLaterStatuses are the refusals that the same request can outlive.
var tryLaterStatuses = []int{
	http.StatusNotFound, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests,
}

func (h *heldResponse) send(w http.ResponseWriter) {
	clear(w.Header())
	maps.Copy(w.Header(), h.sent)
	write(w, h.status, h.body)
}

func replay(w http.ResponseWriter, stored []byte) error {
	line, body, _ := bytes.Cut(stored, []byte{'\n'})
	var head storedHead
	if err := json.Unmarshal(line, &head); err != nil {
		return fmt.Errorf("idemhttp: reading the stored response: %w", err)
	}
	for name, values := range head.Header {
		w.Header()[name] = nil
		for _, value := range values {
			w.Header()[name] = append(w.Header()[name], string(value))
		}
	}
	w.Header().Set(ReplayedHeader, "true")
	write(w, head.Status, body)
	return nil
}

func write(w http.ResponseWriter, status int, body []byte) {
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has left gets its answer when it retries
}
