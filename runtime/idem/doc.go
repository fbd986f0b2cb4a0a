// Package idem runs work once for each idempotency key, on PostgreSQL and pgx.
//
// [Do] guards database work. It inserts the key under a primary key, runs the
// work in that transaction and stores the outcome beside the key, so the work
// and its answer commit together or not at all. Duplicates get the stored
// answer. Repositories built on [DB] join the transaction unchanged.
//
// [Call] guards work that a rollback cannot undo, such as a request to a bank.
// It runs the work at most once, and says so when it cannot know the outcome.
//
// Run [Guard.Migrate] at start-up and [Guard.Sweep] every minute or so.
// The manual is docs/runtime.md in the repository.
package idem
