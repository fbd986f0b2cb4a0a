package idem_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemhttp"
)

// A richRequest has a field of every kind that a fingerprint treats differently.
type richRequest struct {
	Text   string `json:"text"`
	Number int64
	Count  uint8
	Rate   float64
	Flag   bool
	Bytes  []byte
	Limit  *int
	At     time.Time
	List   []payout
	Meta   map[string]any
}

// testdata/format1.sql is a database as format 1 wrote it. It is never
// regenerated: if this test fails, keys already in production would run again.
func TestFormat1StillOpens(t *testing.T) {
	dump, err := os.ReadFile("testdata/format1.sql")
	must(t, err)
	f := database{pool: pgtest.Pool(t, string(dump), ledgerSQL)}.fixture(t)
	f.key.Scope = "merchant-1"
	must(t, f.guard.Migrate(t.Context()))

	f.wantReplay(f.withID("done").do(f.pay), receipt{Entry: 7})
	f.wantReplay(f.withID("archived").do(f.pay), receipt{Entry: 7})
	f.wantRejection(f.withID("rejected").do(f.pay), true)
	f.wantErr(f.withID("expired").do(f.pay), idem.ErrExpired)
	f.wantErr(f.withID("dead").do(f.pay), idem.ErrDead)
	f.wantErr(f.withID("unknown").call(f.send(nil)), idem.ErrUnknown)
	f.withID("failing").wantListed(idem.Failing, 1)

	if _, replayed, err := f.callRich(); err != nil || !replayed {
		t.Errorf("the rich request: replayed %v, %v", replayed, err)
	}
	if w := f.post(http.NotFound); fmt.Sprint(w.Code, " ", w.Header().Get("Location"), " ", w.Body) != "201 /payments/7 paid" {
		t.Errorf("the HTTP request: %d %v %q", w.Code, w.Header(), w.Body)
	}
	f.wantFirst(f.withID("failing").call(func(ctx context.Context, req payout) (receipt, error) {
		if key := idem.ProviderKey(ctx, "charge"); key != "c5b98801-ef2a-4cc7-a862-a7d3b31343d8" {
			t.Errorf("the provider key has changed to %s", key)
		}
		return f.send(nil)(ctx, req)
	}))
	f.wantEffects(1)
}

func (f fixture) callRich() (string, bool, error) {
	request := richRequest{"é", -1 << 60, 3, 0.1, true, []byte{0}, new(0), time.Unix(1, 2).UTC(), []payout{{1}, {}}, map[string]any{"a": 1, "b": nil}}
	return idem.Call(f.Context(), f.guard, "rich", f.key, request, func(context.Context, richRequest) (string, error) { return "ok", nil })
}

func (f fixture) post(handler http.HandlerFunc) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodPost, "/payments?a=1", strings.NewReader("100")), httptest.NewRecorder()
	r.Header.Set(idemhttp.KeyHeader, f.key.ID)
	idemhttp.Require(f.guard, func(*http.Request) string { return f.key.Scope })(handler).ServeHTTP(w, r)
	return w
}
