package idemhttp_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemhttp"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

// A service writes a ledger row for each request, and then does as told.
type service struct {
	*testing.T
	pool    *pgxpool.Pool
	proxy   *pgtest.Proxy
	guard   *idem.Guard
	options []idemhttp.Option
}

func newService(t *testing.T, config idem.Config, options ...idemhttp.Option) service {
	pool, proxy := pgtest.ProxiedPool(t, idem.Schema, `CREATE TABLE ledger (body bytea)`)
	guard, err := idem.New(pool, config)
	s := service{T: t, pool: pool, proxy: proxy, guard: guard, options: options}
	s.must(err)
	return s
}

func (s service) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func request(method, target, body string, keys ...string) *http.Request {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header[idemhttp.KeyHeader] = keys
	r.Header.Set("Merchant", "m1")
	return r
}

func post(keys ...string) *http.Request {
	return request(http.MethodPost, "/pay/1?a=1", "100", keys...)
}

func (s service) serve(r *http.Request, then http.HandlerFunc) *httptest.ResponseRecorder {
	once := idemhttp.Require(s.guard, func(r *http.Request) string { return r.Header.Get("Merchant") }, s.options...)
	w := httptest.NewRecorder()
	w.Header().Set("Request-Id", cmp.Or(r.Header.Get("Request-Id"), "none")) // as outer middleware would
	once(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, err := idem.DB(s.pool).Exec(r.Context(), `INSERT INTO ledger VALUES ($1)`, body); err != nil {
			s.Error(err)
		}
		then(w, r)
	})).ServeHTTP(w, r)
	return w
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = fmt.Fprint(w, "answer ", code)
	}
}

var created = status(http.StatusCreated)

func (s service) want(w *httptest.ResponseRecorder, code int, replayed bool) {
	s.Helper()
	if w.Code != code || w.Body.String() != fmt.Sprint("answer ", code) || (w.Header().Get(idemhttp.ReplayedHeader) == "true") != replayed {
		s.Fatalf("got %d %q %v, want the handler's %d with replayed=%v", w.Code, w.Body, w.Header(), code, replayed)
	}
}

func (s service) wantProblem(w *httptest.ResponseRecorder, status int, code string) {
	s.Helper()
	var problem struct {
		Status              int
		Title, Code, Detail string
	}
	s.must(json.Unmarshal(w.Body.Bytes(), &problem))
	wantRetry := code == "in_flight" || code == "outcome_unknown" || code == "try_later"
	rightBody := problem.Status == status && problem.Code == code && problem.Title != "" && problem.Detail != ""
	rightHeaders := w.Header().Get("Content-Type") == "application/problem+json" && (w.Header().Get("Retry-After") != "") == wantRetry
	if w.Code != status || !rightBody || !rightHeaders {
		s.Fatalf("got %d %q %v, want the problem %d %s", w.Code, w.Body, w.Header(), status, code)
	}
}

func (s service) wantRows(want int) {
	s.Helper()
	if got := pgtest.Count(s, s.pool, `SELECT count(*) FROM ledger WHERE body = '100'`); got != want {
		s.Fatalf("%d rows, want %d", got, want)
	}
}

func TestReplayKeepsStatusHeadersAndBodyButNoCookie(t *testing.T) {
	s := newService(t, idem.Config{})
	const body = "line\n\x00\xff"
	handler := func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Link"] = []string{"a", "\xe9"}
		w.Header()["set-cookie"] = []string{"raw=secret"}
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "secret"})
		w.WriteHeader(http.StatusEarlyHints)
		w.WriteHeader(http.StatusAccepted)
		w.Header().Set("Late", "ignored, as net/http does")
		_, _ = io.WriteString(w, body)
	}
	first := s.serve(post("k"), handler)
	retry := post("k")
	retry.Header.Set("Request-Id", "second")
	second := s.serve(retry, handler)

	for w, want := range map[*httptest.ResponseRecorder]string{
		first:  "map[Link:[a \xe9] Request-Id:[none] Set-Cookie:[session=secret] set-cookie:[raw=secret]]",
		second: "map[Idempotent-Replayed:[true] Link:[a \xe9] Request-Id:[second]]",
	} {
		if w.Code != http.StatusAccepted || w.Body.String() != body || fmt.Sprint(w.Header()) != want {
			t.Errorf("got %d %q %v, want the headers %s", w.Code, w.Body, w.Header(), want)
		}
	}
	s.wantRows(1)
}

func TestStatusDecidesWhatCommits(t *testing.T) {
	s := newService(t, idem.Config{})
	stored := []int{200, 303, 400, 402, 422}
	for _, code := range stored {
		s.want(s.serve(post(fmt.Sprint(code)), status(code)), code, false)
		s.want(s.serve(post(fmt.Sprint(code)), created), code, true)
	}
	s.wantRows(len(stored))

	for i, code := range []int{404, 408, 409, 425, 429, 500, 503} {
		key := fmt.Sprint(code)
		s.want(s.serve(post(key), status(code)), code, false)
		s.wantRows(len(stored) + i)
		stats, err := s.guard.Stats(t.Context())
		s.must(err)
		if counted := stats.Failing == 1; counted != (code >= 500) {
			t.Errorf("%d: attempt counted = %v", code, counted)
		}
		s.want(s.serve(post(key), created), 201, false)
	}
}

func TestKeyForms(t *testing.T) {
	s := newService(t, idem.Config{})
	s.want(s.serve(post(`a"b\c`), created), 201, false)
	s.want(s.serve(post(` "a\"b\\c" `), created), 201, true)
	for _, keys := range [][]string{nil, {""}, {`""`}} {
		s.wantProblem(s.serve(post(keys...), created), 400, "key_missing")
	}
	for _, keys := range [][]string{{`"open`}, {`"a"b"`}, {`"\n"`}, {"\xff"}, {strings.Repeat("k", 256)}, {"a", "b"}} {
		s.wantProblem(s.serve(post(keys...), created), 400, "key_invalid")
	}
	s.wantRows(1)
}

func TestScope(t *testing.T) {
	s := newService(t, idem.Config{})
	s.want(s.serve(post("k"), created), 201, false)
	other := post("k")
	other.Header.Set("Merchant", "m2")
	s.want(s.serve(other, created), 201, false)
	other = post("k")
	other.Header.Del("Merchant")
	s.wantProblem(s.serve(other, created), 500, "internal")
	s.wantRows(2)
}

func TestAnotherRequestWithTheSameKey(t *testing.T) {
	s := newService(t, idem.Config{})
	s.want(s.serve(post("k"), created), 201, false)
	for _, r := range []*http.Request{
		request("PUT", "/pay/1?a=1", "100", "k"),
		request("POST", "/pay/2?a=1", "100", "k"),
		request("POST", "/pay/1?a=2", "100", "k"),
		request("POST", "/pay/1?a=1", "200", "k"),
		request("POST", "/pay/1?a=11", "00", "k"),
	} {
		s.wantProblem(s.serve(r, created), 422, "key_reused")
	}
}

func TestWebhookKeyFromTheBody(t *testing.T) {
	s := newService(t, idem.Config{}, idemhttp.KeyFrom(func(_ *http.Request, body []byte) string { return string(body) }))
	s.want(s.serve(post(), created), 201, false)
	s.want(s.serve(post(), created), 201, true)
	s.wantProblem(s.serve(request("POST", "/", ""), created), 400, "key_missing")
	s.wantRows(1)
}

func TestDuplicateInFlight(t *testing.T) {
	s := newService(t, idem.Config{Wait: -1})
	var duplicate *httptest.ResponseRecorder
	s.want(s.serve(post("k"), func(w http.ResponseWriter, r *http.Request) {
		duplicate = s.serve(post("k"), created)
		created(w, r)
	}), 201, false)
	s.wantProblem(duplicate, 409, "in_flight")
}

func TestSuccessIsNotSentUnlessItCommits(t *testing.T) {
	s := newService(t, idem.Config{}, idemhttp.MaxRequestBody(3), idemhttp.MaxResponseBody(10))
	s.wantProblem(s.serve(request("POST", "/", "1000", "k"), created), 413, "body_too_large")
	s.wantProblem(s.serve(post("k"), func(w http.ResponseWriter, r *http.Request) {
		created(w, r)
		_, _ = io.WriteString(w, "!")
	}), 500, "internal")
	s.wantProblem(s.serve(post("k"), func(w http.ResponseWriter, r *http.Request) {
		_, _ = idem.DB(s.pool).Exec(r.Context(), "SELECT 1/0")
		created(w, r)
	}), 500, "internal")

	// A handler whose client has left often returns silently, which reads as 200.
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	s.wantProblem(s.serve(post("k").WithContext(ctx), func(http.ResponseWriter, *http.Request) { leave() }), 503, "try_later")

	func() {
		defer func() {
			if recover() == nil {
				t.Error("the panic did not reach the server")
			}
		}()
		s.serve(post("k"), status(0))
	}()
	s.wantRows(0)

	s.proxy.CutCommit(1)
	s.wantProblem(s.serve(post("k"), created), 503, "outcome_unknown")
	s.want(s.serve(post("k"), created), 201, true)
	s.wantRows(1)
}

func TestDeadLetter(t *testing.T) {
	s := newService(t, idem.Config{MaxAttempts: 1, DeadAfter: -1})
	for _, id := range []string{"freed", "refused"} {
		s.want(s.serve(post(id), status(500)), 500, false)
		s.wantProblem(s.serve(post(id), created), 503, "dead_letter")
	}
	s.must(s.guard.Free(t.Context(), idemhttp.Operation, idem.Key{Scope: "m1", ID: "freed"}))
	s.want(s.serve(post("freed"), created), 201, false)
	s.must(s.guard.Resolve(t.Context(), idemhttp.Operation, idem.Key{Scope: "m1", ID: "refused"}, idem.Refused("withdrawn", "Given up.")))
	s.wantProblem(s.serve(post("refused"), created), 422, "withdrawn")
}

func TestArchivedThenExpired(t *testing.T) {
	s := newService(t, idem.Config{ArchiveAfter: time.Nanosecond})
	s.want(s.serve(post("k"), created), 201, false)
	_, err := s.guard.Sweep(t.Context())
	s.must(err)
	s.want(s.serve(post("k"), created), 201, true)
	_, err = s.pool.Exec(t.Context(), `TRUNCATE idem_archive`)
	s.must(err)
	s.wantProblem(s.serve(post("k"), created), 410, "outcome_expired")
	s.wantRows(1)
}
