package idem

import (
	"context"
	"errors"
	"fmt"
)

// ErrNotStuck means that [Guard.Resolve] or [Guard.Free] did not find the key
// in the state that it repairs, and changed nothing.
var ErrNotStuck = errors.New("idem: the key is not waiting for this repair")

// A Resolution is what became of a key: [Happened], [Refused] or [NeverHappened].
type Resolution func(Codec) (record, error)

// Happened says that the work took effect. Duplicates get outcome, which must
// have the type that the work returns.
func Happened[Res any](outcome Res) Resolution {
	return func(codec Codec) (record, error) {
		data, err := encodeOutcome(codec, outcome)
		return record{state: done, outcome: data}, err
	}
}

// Refused says that the request is refused for good, as [Reject] does.
func Refused(code, message string) Resolution {
	return func(Codec) (record, error) { return (&Rejection{Code: code, Message: message}).record(), nil }
}

// NeverHappened says that the work had no effect, and lets the key run again.
func NeverHappened() Resolution {
	return func(Codec) (record, error) { return record{state: Failing}, nil }
}

// Resolve settles an unknown key, or closes a dead one.
func (g *Guard) Resolve(ctx context.Context, operation string, key Key, resolution Resolution) error {
	return g.repair(ctx, operation, key, resolution, Unknown)
}

// Free lets a dead key run again, with its attempts reset. It leaves an
// unknown key alone, because that one may have taken effect.
func (g *Guard) Free(ctx context.Context, operation string, key Key) error {
	return g.repair(ctx, operation, key, NeverHappened(), Dead)
}

// repair applies resolution to a key that is dead, or in the state given.
func (g *Guard) repair(ctx context.Context, operation string, key Key, resolution Resolution, from State) error {
	const sql = `
UPDATE idem_keys k SET state = $2::text, outcome = $3::bytea, attempts = 0, open_since = NULL, lease_until = NULL
WHERE id = $1::uuid AND ` + stateSQL + ` IN ('dead', $4::text)`
	id, err := key.rowID(operation)
	if err != nil {
		return err
	}
	result, err := resolution(g.config.Codec)
	if err != nil {
		return err
	}
	rows, err := g.exec(ctx, sql, id.String(), string(result.state), result.outcome, string(from))
	if err != nil {
		return fmt.Errorf("idem: repairing the key: %w", err)
	}
	if rows == 0 {
		return ErrNotStuck
	}
	return nil
}
