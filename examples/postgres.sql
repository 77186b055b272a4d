-- What an application on PostgreSQL does to publish. `carteiro relay postgres` takes it from there.

CREATE TABLE IF NOT EXISTS invoices (id text PRIMARY KEY, cents integer NOT NULL);

-- The invoice and its event commit together.
BEGIN;
WITH invoice AS (INSERT INTO invoices VALUES ('in_' || gen_random_uuid(), 4200) RETURNING *)
INSERT INTO carteiro_outbox (workspace_id, type, data)
SELECT 'standard', 'invoice.paid', json_build_object('id', id, 'total', cents, 'currency', 'EUR') FROM invoice;
COMMIT;

-- And here neither does, so nothing is sent.
BEGIN;
WITH invoice AS (INSERT INTO invoices VALUES ('in_' || gen_random_uuid(), 0) RETURNING *)
INSERT INTO carteiro_outbox (workspace_id, type, data)
SELECT 'standard', 'invoice.paid', json_build_object('id', id, 'total', cents, 'currency', 'EUR') FROM invoice;
ROLLBACK;
