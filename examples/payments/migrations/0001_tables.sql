CREATE TABLE ledger_entries (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    wallet text   NOT NULL,
    amount bigint NOT NULL,
    memo   text   NOT NULL
);
CREATE INDEX ledger_entries_wallet_idx ON ledger_entries (wallet);

CREATE TABLE payments (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    external_id text   NOT NULL,
    wallet      text   NOT NULL,
    amount      bigint NOT NULL
);
CREATE INDEX payments_external_id_idx ON payments (external_id);

CREATE TABLE vouchers (
    code     text    PRIMARY KEY,
    amount   bigint  NOT NULL,
    redeemed boolean NOT NULL DEFAULT false
);

CREATE TABLE payouts (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    reference text   UNIQUE,
    wallet    text   NOT NULL,
    amount    bigint NOT NULL,
    status    text   NOT NULL DEFAULT 'pending'
);

CREATE TABLE deposits (
    event_id text PRIMARY KEY
);
