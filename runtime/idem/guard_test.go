package idem_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/runtime/idem"
)

func TestConfigIsChecked(t *testing.T) {
	pool := new(pgxpool.Pool)
	for _, config := range []idem.Config{
		{Lease: -1}, {Lease: 30 * 24 * time.Hour}, {MaxAttempts: -1}, {ArchiveAfter: -1}, {ExpireAfter: -1},
		{Isolation: "snapshot"}, {AlarmAt: idem.Thresholds{Dead: -1}},
	} {
		if _, err := idem.New(pool, config); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
	if _, err := idem.New(nil, idem.Config{}); err == nil {
		t.Error("a nil pool was accepted")
	}
}
