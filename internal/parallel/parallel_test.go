package parallel

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"testing"
)

func TestEachCallsEveryIndexOnce(t *testing.T) {
	calls := make([]int, 1000)
	err := Each(t.Context(), len(calls), func(i int) error { calls[i]++; return nil })
	if err != nil || slices.Min(calls) != 1 || slices.Max(calls) != 1 {
		t.Errorf("%v: %v", err, calls)
	}
}

func TestPanicBecomesOneLine(t *testing.T) {
	err := Each(t.Context(), 4, func(i int) error { return []error{nil, nil, nil}[i] })
	want := regexp.MustCompile(`^internal error at parallel/parallel_test.go:\d+: runtime error: index out of range.*$`)
	if err == nil || !want.MatchString(err.Error()) {
		t.Errorf("got %v", err)
	}
}

func TestEachDoesNotWaitOnceCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := Each(ctx, 1, func(int) error {
		cancel()
		<-t.Context().Done()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
