package idem

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"testing"
	"time"
)

func fingerprintOf[Req any](t *testing.T, req Req) string {
	t.Helper()
	sum, err := fingerprint(nil, req)
	if err != nil {
		t.Fatal(err)
	}
	return string(sum)
}

func TestFingerprintSurvivesADeploy(t *testing.T) {
	type before struct {
		Amount int32  `json:"amount"`
		To     string `json:"to"`
	}
	type after struct {
		Payee   string `json:"to"`
		Amount  int64  `json:"amount,omitempty"`
		Due     time.Time
		ID      [16]byte
		Fee     big.Int
		Limit   *int
		Tags    []string
		Address struct{ Lines []string }
		TraceID string `json:"-"`
	}
	grown := after{Payee: "x", Amount: 5, Tags: []string{}, Fee: *big.NewInt(0), TraceID: "new on each retry"}
	grown.Address.Lines = []string{}
	if fingerprintOf(t, before{5, "x"}) != fingerprintOf(t, &grown) {
		t.Error("the same request has another fingerprint after the deploy")
	}
}

type sample struct {
	A, B   string
	N      *int64
	List   []string
	Counts map[string]int
	Big    *big.Int
	Next   *sample
}

// randomSample draws from few values, so that equal and nearly equal pairs are common.
func randomSample(random *rand.Rand) (s sample) {
	text := func() string { return []string{"", "a", "1:a", ",", "}", "nil"}[random.IntN(6)] }
	for range random.IntN(4) {
		switch random.IntN(7) {
		case 0:
			s.A = text()
		case 1:
			s.B = text()
		case 2:
			s.N = new([]int64{0, math.MaxInt64, math.MaxInt64 - 1}[random.IntN(3)])
		case 3:
			s.List = append(s.List, text())
		case 4:
			s.Counts = map[string]int{text(): random.IntN(2), text(): random.IntN(2)}
		case 5:
			s.Big = big.NewInt(1 + random.Int64N(2))
		case 6:
			s.Next = new(randomSample(random))
		}
	}
	return s
}

func TestFingerprintsAreEqualOnlyForEqualRequests(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	seen := map[string]sample{}
	for range 5000 {
		s := randomSample(random)
		sum := fingerprintOf(t, s)
		if other, ok := seen[sum]; ok && !reflect.DeepEqual(s, other) {
			t.Fatalf("%+v and %+v share a fingerprint", s, other)
		}
		seen[sum] = s
		if copied := roundTrip(t, nil, s); fingerprintOf(t, copied) != sum {
			t.Fatalf("a copy of %+v has another fingerprint", s)
		}
	}
}

func roundTrip[Res any](t *testing.T, codec Codec, res Res) Res {
	t.Helper()
	data, err := encodeOutcome(codec, res)
	if err == nil {
		res, err = decodeOutcome[Res](codec, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return res
}

type audit struct{ By string }

func TestOrdinaryOutcomesAreStored(t *testing.T) {
	type outcome struct {
		audit
		At    time.Time
		Addr  netip.Addr
		Raw   json.RawMessage
		Empty []int `json:",omitempty"`
		Meta  map[string]any
	}
	want := outcome{audit{"me"}, time.Now(), netip.IPv6Loopback(), []byte(`{ "a": "<" }`), []int{}, map[string]any{"a": 1.5, "b": nil}}
	if got := roundTrip(t, nil, want); !got.At.Equal(want.At) || got.By != "me" || got.Addr != want.Addr {
		t.Errorf("got %+v", got)
	}
	if got := roundTrip[*audit](t, nil, nil); got != nil {
		t.Errorf("nil came back as %+v", got)
	}
}

// A deadline gets MarshalJSON from its field, so its zero value cannot be marshalled.
type deadline struct{ *time.Time }

func (d *deadline) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &d.Time) }

func TestAFieldNeedNotMarshalItsZeroValue(t *testing.T) {
	type invoice struct{ Due deadline }
	first, second := invoice{deadline{new(time.Unix(1, 0))}}, invoice{deadline{new(time.Unix(2, 0))}}
	if fingerprintOf(t, first) == fingerprintOf(t, second) {
		t.Error("two deadlines share a fingerprint")
	}
	if got := roundTrip(t, nil, first); !got.Due.Equal(*first.Due.Time) {
		t.Errorf("got %+v", got)
	}
}

func TestLossyOutcomesAreRefused(t *testing.T) {
	refusal := func(_ []byte, err error) error { return err }
	cycle := &sample{}
	cycle.Next = cycle
	type dashed struct {
		Token string `json:"-"`
	}
	for name, err := range map[string]error{
		"unexported field":       refusal(encodeOutcome(nil, struct{ id int }{1})),
		"dashed field":           refusal(encodeOutcome(nil, dashed{"x"})),
		"int in an interface":    refusal(encodeOutcome(nil, map[string]any{"id": 1})),
		"struct in an interface": refusal(encodeOutcome[any](nil, audit{"me"})),
		"error":                  refusal(encodeOutcome(nil, struct{ Err error }{errors.New("x")})),
		"broken text":            refusal(encodeOutcome(nil, "\xff")),
		"NaN":                    refusal(encodeOutcome(nil, math.NaN())),
		"channel":                refusal(encodeOutcome(nil, make(chan int))),
		"cycle":                  refusal(encodeOutcome(nil, cycle)),
		"lossy codec":            refusal(encodeOutcome(wordCodec{}, audit{"two words"})),
		"unexported request":     refusal(fingerprint(nil, struct{ amount int }{1})),
	} {
		if err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

// wordCodec knows only *audit, as a protobuf codec knows only messages.
type wordCodec struct{}

func (wordCodec) Marshal(message any) ([]byte, error) { return []byte(message.(*audit).By), nil }

func (wordCodec) Unmarshal(data []byte, message any) error {
	_, err := fmt.Sscan(string(data), &message.(*audit).By)
	return err
}

func TestCodecGetsMessagePointers(t *testing.T) {
	if got := roundTrip(t, wordCodec{}, &audit{"me"}); got.By != "me" {
		t.Errorf("a pointer came back as %+v", got)
	}
	if got := roundTrip(t, wordCodec{}, audit{"me"}); got.By != "me" {
		t.Errorf("a value came back as %+v", got)
	}
	if got := roundTrip(t, wordCodec{}, []byte{0, 255}); !bytes.Equal(got, []byte{0, 255}) {
		t.Errorf("bytes came back as %v", got)
	}
}
