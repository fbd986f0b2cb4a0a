package run

import (
	"bytes"
	"context"
	"encoding/gob"

	"github.com/idemlint/idemlint/internal/cache"
	"github.com/idemlint/idemlint/internal/result"
)

// cachedReport returns the report as it is before the baseline is applied.
func (in *Inputs) cachedReport(ctx context.Context, store cache.Cache) (*result.Report, error) {
	if report, ok := in.recall(store); ok {
		return report, nil
	}
	in.cfg.Progress("waiting for another run", 0, 0)
	unlock, err := store.Lock(ctx, in.question())
	if err != nil {
		return nil, err
	}
	defer unlock()
	if report, ok := in.recall(store); ok {
		return report, nil
	}

	report, settled, err := in.analyse(ctx, store)
	if err != nil {
		return nil, err
	}
	// Migrations are read again by the analysis, so one that was edited meanwhile makes the digest a lie.
	if now, err := in.digestAnalysis(ctx); settled && err == nil && now == in.digest {
		entry := bytes.NewBuffer(now[:])
		if gob.NewEncoder(entry).Encode(report) == nil {
			store.Put(in.question(), entry.Bytes())
		}
	}
	store.Trim()
	return report, nil
}

func (in *Inputs) recall(store cache.Cache) (*result.Report, bool) {
	entry, _ := store.Get(in.question())
	encoded, current := bytes.CutPrefix(entry, in.digest[:])
	report := new(result.Report)
	return report, current && gob.NewDecoder(bytes.NewReader(encoded)).Decode(report) == nil
}
