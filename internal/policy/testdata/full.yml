version: 1

schema:
  - db/migrations
  - {path: admin/migrations, packages: [./admin/...]}

effects:
  - table: ledger_entries
  - func: gateway.Client.Charge

harmless:
  - table: page_views

require:
  - route: POST /v1/payments/**
  - rpc: /billing.v1.Billing/*
  - func: worker.Payouts.Handle
    replay: true
    guard: runtime

exempt:
  - route: POST /v1/payments/quote
    reason: only prices the payment
    until: 2030-06-30

guards:
  - func: middleware.Dedupe
    reason: the edge proxy holds the keys

locks:
  - func: lock.Locker.Acquire

disable:
  - unbounded-queue
