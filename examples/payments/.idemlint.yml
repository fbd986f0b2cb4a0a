version: 1

# What moves money. Every operation that reaches one of these must be required or exempt.
effects:
  - table: ledger_entries
  - func: bank.Client.Send

require:
  - route: POST /v1/**
  - route: POST /webhooks/deposits
