-- Tables and rows as format 1 wrote them. Never edit or regenerate this file.
CREATE TABLE idem_archive (
    id uuid NOT NULL,
    claimed_at timestamp with time zone NOT NULL,
    archived_at timestamp with time zone DEFAULT now() NOT NULL,
    state text NOT NULL,
    operation text NOT NULL,
    scope text NOT NULL,
    key text NOT NULL,
    fingerprint bytea NOT NULL,
    outcome bytea
);
CREATE TABLE idem_format (
    version integer NOT NULL
);
CREATE TABLE idem_keys (
    id uuid NOT NULL,
    run bigint,
    claimed_at timestamp with time zone,
    lease_until timestamp with time zone,
    open_since timestamp with time zone,
    attempts integer,
    state text NOT NULL,
    operation text,
    scope text,
    key text,
    fingerprint bytea,
    outcome bytea,
    last_error text
);
INSERT INTO idem_archive VALUES ('0bb5da5a-7f29-8cd6-a0fb-e2c0d07e4592', '2027-01-02 13:40:30.514462+00', '2027-01-02 13:40:30.514919+00', 'done', 'payout', 'merchant-1', 'archived', '\xddcda85f49f56a76bb60605b6a945f7ded1a10944936f1954c0c48b4daf95494', '\x7b22456e747279223a377d');
INSERT INTO idem_format VALUES (1);
INSERT INTO idem_keys VALUES ('0862d338-8946-1c02-455b-19760bd410ad', NULL, NULL, NULL, NULL, NULL, 'archived', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO idem_keys VALUES ('0bb5da5a-7f29-8cd6-a0fb-e2c0d07e4592', NULL, NULL, NULL, NULL, NULL, 'archived', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO idem_keys VALUES ('2ea4d445-8902-4e56-00ef-9cb7d0c14d47', 3319469398557497591, '2027-01-02 13:40:30.515422+00', NULL, NULL, 0, 'done', 'payout', 'merchant-1', 'done', '\xddcda85f49f56a76bb60605b6a945f7ded1a10944936f1954c0c48b4daf95494', '\x7b22456e747279223a377d', NULL);
INSERT INTO idem_keys VALUES ('160dade4-7c47-db45-83e3-188bd7736c61', 6733957563099053363, '2027-01-02 13:40:30.515739+00', NULL, NULL, 0, 'rejected', 'payout', 'merchant-1', 'rejected', '\xddcda85f49f56a76bb60605b6a945f7ded1a10944936f1954c0c48b4daf95494', '\x7b22636f6465223a226465636c696e6564222c226d657373616765223a226e6f2066756e6473227d', NULL);
INSERT INTO idem_keys VALUES ('9ab7c8f2-e3ed-84cd-699e-fb813ac2d4ad', 1466406349759370561, '2027-01-02 13:40:30.516459+00', NULL, '2027-01-02 13:40:30.516459+00', 1, 'failing', 'payout', 'merchant-1', 'failing', '\xddcda85f49f56a76bb60605b6a945f7ded1a10944936f1954c0c48b4daf95494', NULL, 'boom');
INSERT INTO idem_keys VALUES ('62f67d68-9117-dac6-cb08-51804f578bd6', 4416036008645700031, '2027-01-02 13:40:30.516966+00', NULL, '2027-01-02 13:40:30.516966+00', 1, 'dead', 'payout', 'merchant-1', 'dead', '\xddcda85f49f56a76bb60605b6a945f7ded1a10944936f1954c0c48b4daf95494', NULL, 'boom');
INSERT INTO idem_keys VALUES ('4cae0b28-cace-08a6-5a2a-952da34b02cd', 1010037791515617739, '2027-01-02 13:40:30.517617+00', NULL, '2027-01-02 13:40:30.517617+00', 1, 'unknown', 'payout', 'merchant-1', 'unknown', '\xddcda85f49f56a76bb60605b6a945f7ded1a10944936f1954c0c48b4daf95494', NULL, 'boom');
INSERT INTO idem_keys VALUES ('726c5053-a3f0-6c62-d13a-79e9d14cc69f', 2662462985744097673, '2027-01-02 13:40:30.518299+00', NULL, NULL, 0, 'done', 'rich', 'merchant-1', 'k', '\x68948f774bf3a6766527392841fef2106510a91a4e880000ed13b4ddc385ce52', '\x226f6b22', NULL);
INSERT INTO idem_keys VALUES ('cf877aa6-0d36-614c-429e-dec6d113a76c', 8652260219676895299, '2027-01-02 13:40:30.518884+00', NULL, NULL, 0, 'done', 'http', 'merchant-1', 'k', '\x45b66b7ac6db57ae3e492472f592adb2c23069ec3749edd038922e01724bda73', '\x7b22737461747573223a3230312c22686561646572223a7b224c6f636174696f6e223a5b224c3342686557316c626e527a4c7a633d225d7d7d0a70616964', NULL);
ALTER TABLE ONLY idem_archive
    ADD CONSTRAINT idem_archive_pkey PRIMARY KEY (id);
ALTER TABLE ONLY idem_format
    ADD CONSTRAINT idem_format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY idem_keys
    ADD CONSTRAINT idem_keys_pkey PRIMARY KEY (id);
CREATE INDEX idem_archive_archived ON idem_archive USING btree (archived_at);
CREATE INDEX idem_keys_claimed ON idem_keys USING btree (claimed_at) WHERE (claimed_at IS NOT NULL);
CREATE INDEX idem_keys_open ON idem_keys USING btree (open_since) WHERE (open_since IS NOT NULL);
