package wallet_test

import (
	"context"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	wallet "github.com/idemlint/idemlint/examples/grpc"
	"github.com/idemlint/idemlint/examples/grpc/walletpb"
	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemtest"
)

func TestWithdraw(t *testing.T) {
	pool, proxy := pgtest.ProxiedPool(t, idem.Schema, wallet.Schema, `INSERT INTO wallets VALUES ('m1', 1000)`)
	service, err := wallet.NewServer(pool, func(context.Context) string { return "m1" })
	must(t, err)
	client := serve(t, service)

	idemtest.Once(t, idemtest.Case[int64]{
		Send: func(ctx context.Context) (int64, error) {
			res, err := client.Withdraw(ctx, &walletpb.WithdrawRequest{RequestId: "a", Amount: 100})
			return res.GetBalance(), err
		},
		Effects: func(context.Context) (int, error) {
			return pgtest.Count(t, pool, `SELECT (1000 - balance) / 100 FROM wallets`), nil
		},
	})

	want := func(id string, amount int64, code codes.Code, balance int64) {
		t.Helper()
		res, err := client.Withdraw(t.Context(), &walletpb.WithdrawRequest{RequestId: id, Amount: amount})
		if status.Code(err) != code || res.GetBalance() != balance {
			t.Errorf("%q for %d: %v, %v; want %v and the balance %d", id, amount, res, err, code, balance)
		}
	}
	want("", 100, codes.InvalidArgument, 0)
	want("a", 200, codes.InvalidArgument, 0)
	want("b", 5000, codes.FailedPrecondition, 0)
	proxy.CutCommit(1)
	want("c", 100, codes.Unavailable, 0)
	want("c", 100, codes.OK, 800)
	want("a", 100, codes.OK, 900)
}

func serve(t *testing.T, service walletpb.WalletServer) walletpb.WalletClient {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer()
	walletpb.RegisterWalletServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close()) })
	return walletpb.NewWalletClient(conn)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
