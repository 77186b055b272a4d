-- Your application inserts a row in the transaction that changes its own data. `carteiro relay postgres` publishes the
-- row once that has committed, and then deletes it.
CREATE TABLE IF NOT EXISTS carteiro_outbox (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,

    workspace_id    text NOT NULL,
    type            text NOT NULL,
    -- Receivers get these very bytes. `text` does as well, and `jsonb` would change them.
    data            json NOT NULL,

    -- The rest may be left out.
    environment     text,
    aggregate_type  text,
    aggregate_id    text,
    channels        text[],
    traceparent     text,
    -- It makes one event of a row that is published twice, as after a crash.
    idempotency_key text NOT NULL DEFAULT gen_random_uuid()::text,
    created_at      timestamptz NOT NULL DEFAULT clock_timestamp(),

    -- Why the row could not be published. Set it to NULL to have the row tried again.
    error           text
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);

CREATE INDEX IF NOT EXISTS carteiro_outbox_waiting ON carteiro_outbox (id) WHERE error IS NULL;

-- This wakes the relay at once. Without it, a row waits for the next poll.
CREATE OR REPLACE FUNCTION carteiro_outbox_notify() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NOTIFY carteiro_outbox;
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER carteiro_outbox_notify AFTER INSERT ON carteiro_outbox
    FOR EACH STATEMENT EXECUTE FUNCTION carteiro_outbox_notify();
