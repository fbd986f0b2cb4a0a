// Package wallet is a gRPC method under the runtime guard, with a protobuf codec
// and a status code for each of the guard's answers.
package wallet

//go:generate protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. walletpb/wallet.proto

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/idemlint/idemlint/examples/grpc/walletpb"
	"github.com/idemlint/idemlint/runtime/idem"
)

// Schema is the example's table.
const Schema = `CREATE TABLE wallets (owner text PRIMARY KEY, balance bigint NOT NULL)`

// A Server implements the Wallet service.
type Server struct {
	walletpb.UnimplementedWalletServer
	guard    *idem.Guard
	callerOf func(context.Context) string
}

// NewServer takes callerOf, which reads the identity that an interceptor has checked.
func NewServer(pool *pgxpool.Pool, callerOf func(context.Context) string) (*Server, error) {
	guard, err := idem.New(pool, idem.Config{Codec: protoCodec{}})
	if err != nil {
		return nil, err
	}
	return &Server{guard: guard, callerOf: callerOf}, nil
}

// Withdraw debits the caller's wallet once for each request id.
func (s *Server) Withdraw(ctx context.Context, req *walletpb.WithdrawRequest) (*walletpb.WithdrawResponse, error) {
	if req.GetAmount() <= 0 {
		return nil, status.Error(codes.InvalidArgument, "the amount must be positive")
	}
	caller := s.callerOf(ctx)
	res, _, err := idem.Do(ctx, s.guard, "Withdraw", idem.Key{Scope: caller, ID: req.GetRequestId()}, req,
		func(ctx context.Context, tx pgx.Tx, req *walletpb.WithdrawRequest) (*walletpb.WithdrawResponse, error) {
			res := new(walletpb.WithdrawResponse)
			err := tx.QueryRow(ctx, `UPDATE wallets SET balance = balance - $2 WHERE owner = $1 AND balance >= $2 RETURNING balance`,
				caller, req.GetAmount()).Scan(&res.Balance)
			if errors.Is(err, pgx.ErrNoRows) {
				return nil, idem.Reject("insufficient_funds", "the balance is too low")
			}
			return res, err
		})
	if err != nil {
		return nil, statusFor(ctx, err)
	}
	return res, nil
}

var codesByAnswer = []struct {
	answer error
	code   codes.Code
}{
	{idem.ErrUnknown, codes.Unavailable}, // these three: retry with the same request id
	{idem.ErrTryLater, codes.Unavailable},
	{idem.ErrInFlight, codes.Aborted},
	{idem.ErrNoKey, codes.InvalidArgument},
	{idem.ErrBadKey, codes.InvalidArgument},
	{idem.ErrMismatch, codes.InvalidArgument},
	{idem.ErrExpired, codes.AlreadyExists},
	{idem.ErrDead, codes.FailedPrecondition},
}

func statusFor(ctx context.Context, err error) error {
	if rejection, ok := errors.AsType[*idem.Rejection](err); ok {
		return status.Error(codes.FailedPrecondition, rejection.Message)
	}
	for _, known := range codesByAnswer {
		if errors.Is(err, known.answer) {
			return status.Error(known.code, known.answer.Error())
		}
	}
	slog.ErrorContext(ctx, "the method failed", "error", err)
	return status.Error(codes.Internal, "the request failed")
}

type protoCodec struct{}

func (protoCodec) Marshal(message any) ([]byte, error) {
	m, ok := message.(proto.Message)
	if !ok {
		return nil, fmt.Errorf("%T is not a protobuf message", message)
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(m)
}

func (protoCodec) Unmarshal(data []byte, message any) error {
	m, ok := message.(proto.Message)
	if !ok {
		return fmt.Errorf("%T is not a protobuf message", message)
	}
	return proto.Unmarshal(data, m)
}
