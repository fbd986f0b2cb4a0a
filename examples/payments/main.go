// Payments is a small wallet service with planted faults, for idemlint to find. The build tag "fixed" mends them.
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/examples/payments/api"
	"github.com/idemlint/idemlint/examples/payments/bank"
)

func main() {
	log.Fatal(serve(context.Background()))
}

func serve(ctx context.Context) error {
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	handler, err := api.New(ctx, pool, &bank.Client{URL: os.Getenv("BANK_URL")})
	if err != nil {
		return err
	}
	server := &http.Server{Addr: "localhost:8080", Handler: handler, ReadHeaderTimeout: 5 * time.Second}
	return server.ListenAndServe()
}
