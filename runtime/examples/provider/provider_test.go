package provider_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/examples/provider"
	"github.com/idemlint/idemlint/runtime/idem"
)

// A slowBank makes its first transfer and never answers that request.
type slowBank struct {
	sync.Mutex
	requestKeys []string
}

func (b *slowBank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.Lock()
	if r.Method == http.MethodPost {
		b.requestKeys = append(b.requestKeys, r.Header.Get("X-Request-Key"))
	}
	first := r.Method == http.MethodPost && len(b.requestKeys) == 1
	b.Unlock()
	if first {
		<-r.Context().Done()
		return
	}
	_, _ = fmt.Fprint(w, "transfer-1")
}

func (b *slowBank) received() []string {
	b.Lock()
	defer b.Unlock()
	return slices.Clone(b.requestKeys)
}

var key = idem.Key{Scope: "m1", ID: "payout-1"}

func setUp(t *testing.T) (provider.Payouts, *slowBank, *httptest.Server) {
	guard, err := idem.New(pgtest.Pool(t, idem.Schema), idem.Config{})
	if err != nil {
		t.Fatal(err)
	}
	bank := new(slowBank)
	server := httptest.NewServer(bank)
	t.Cleanup(server.Close)
	return provider.Payouts{Guard: guard, Client: &http.Client{Timeout: time.Second}, BankURL: server.URL}, bank, server
}

func wantSend(t *testing.T, payouts provider.Payouts, wantID string, wantErr error) {
	t.Helper()
	if id, err := payouts.Send(t.Context(), key, 100); id != wantID || !errors.Is(err, wantErr) {
		t.Fatalf("got %q, %v; want %q, %v", id, err, wantID, wantErr)
	}
}

func TestTimeOutIsUnknownUntilReconciled(t *testing.T) {
	payouts, bank, _ := setUp(t)
	wantSend(t, payouts, "", idem.ErrUnknown)
	wantSend(t, payouts, "", idem.ErrUnknown)
	if err := payouts.Reconcile(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantSend(t, payouts, "transfer-1", nil)
	if got := bank.received(); len(got) != 1 {
		t.Errorf("the bank received %d transfers", len(got))
	}
}

func TestTimeOutIsResentToABankThatDeduplicates(t *testing.T) {
	payouts, bank, _ := setUp(t)
	payouts.Options = []idem.CallOption{idem.ProviderDeduplicates(23 * time.Hour)}
	wantSend(t, payouts, "", idem.ErrUnknown)
	wantSend(t, payouts, "transfer-1", nil)
	if got := bank.received(); len(got) != 2 || got[0] == "" || got[0] != got[1] {
		t.Errorf("the bank received the keys %q, want one key twice", got)
	}
}

func TestRefusedConnectionLeavesTheKeyFree(t *testing.T) {
	payouts, _, server := setUp(t)
	server.Close()
	if _, err := payouts.Send(t.Context(), key, 100); err == nil || errors.Is(err, idem.ErrUnknown) {
		t.Fatalf("got %v, want a plain failure", err)
	}
	if stats, err := payouts.Guard.Stats(t.Context()); err != nil || stats != (idem.Stats{Failing: 1}) {
		t.Errorf("got %+v, %v", stats, err)
	}
}

func TestRedirectToNowhereIsUnknown(t *testing.T) {
	payouts, _, gone := setUp(t)
	gone.Close()
	bank := httptest.NewServer(http.RedirectHandler(gone.URL, http.StatusSeeOther))
	defer bank.Close()
	payouts.BankURL = bank.URL
	wantSend(t, payouts, "", idem.ErrUnknown)
}
