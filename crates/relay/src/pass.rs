//! One transaction in PostgreSQL. No statement is prepared by name, so that it also works through a pooler.

use anyhow::{Context, Result};
use carteiro_model::{OnField, Reason, Refusal, limits, profile::Aggregate};
use carteiro_outbox::EventInput;
use carteiro_webhooks::{IndependentEvent, Publisher};
use serde_json::value::RawValue;
use tokio_postgres::{Client, Row, Transaction, types::Type};

use crate::Metrics;

const ROWS: i32 = limits::BATCH_EVENTS as i32;
/// A page ends with the row that passes this.
const BYTES: i64 = 4 * 1024 * 1024;
const REASON_LENGTH: usize = 1_000;

const SETTINGS: &str = "
    -- Each statement must see what has committed by then, whatever the database's default.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;

    -- A relay that has frozen loses the lock: between statements, or while it is being sent rows. Behind a pooler, only
    -- the third of these ends the latter, and PostgreSQL has it from version 17.
    SET LOCAL idle_in_transaction_session_timeout = '20s';
    SET LOCAL tcp_user_timeout = '20s';
    SELECT set_config('transaction_timeout', '60s', true) WHERE current_setting('transaction_timeout', true) IS NOT NULL;

    -- Such a database stores any bytes. It would fail the whole page for one row that is not UTF-8, so we check them.
    SELECT set_config('client_encoding', 'SQL_ASCII', true) WHERE getdatabaseencoding() = 'SQL_ASCII';

    -- Reads keep to the index, although the table may have been empty when its statistics were gathered.
    SET LOCAL enable_seqscan = off;
    SET LOCAL jit = off";

const LOCK: &str = "
    SELECT pg_try_advisory_xact_lock(hashtext('carteiro relay'), 'carteiro_outbox'::regclass::oid::int4),
           (SELECT extract(epoch FROM clock_timestamp() - created_at)::float8
            FROM carteiro_outbox WHERE error IS NULL ORDER BY id LIMIT 1)";

/// It always reads from the start, so a row whose transaction commits late is never skipped. It is recursive so that it
/// reads no row beyond the one that fills the page.
const PAGE: &str = "
    WITH RECURSIVE page (id, size, rows, bytes) AS (
        (SELECT id, octet_length(data::text), 1, octet_length(data::text)::int8
         FROM carteiro_outbox WHERE error IS NULL ORDER BY id LIMIT 1)
        UNION ALL
        SELECT next.id, next.size, rows + 1, bytes + next.size
        FROM page, LATERAL (SELECT id, octet_length(data::text) AS size FROM carteiro_outbox
                            WHERE error IS NULL AND id > page.id ORDER BY id LIMIT 1) AS next
        WHERE rows < $1 AND coalesce(bytes, 0) < $2
    )
    SELECT page.id::int8, page.size, whole.*
    FROM page, LATERAL (
        SELECT workspace_id::text, type::text, CASE WHEN page.size <= $3 THEN data::text END AS data, environment::text,
               aggregate_type::text, aggregate_id::text, channels::text[], traceparent::text, idempotency_key::text
        FROM carteiro_outbox WHERE id = page.id LIMIT 1
    ) AS whole
    ORDER BY page.id";

const DELETE: &str = "DELETE FROM carteiro_outbox WHERE id = ANY($1)";
const MARK: &str = "
    UPDATE carteiro_outbox SET error = bad.reason FROM unnest($1, $2) AS bad (id, reason)
    WHERE carteiro_outbox.id = bad.id";

/// Runs each statement on no rows.
pub(crate) async fn check_table(client: &mut Client) -> Result<()> {
    let check = async {
        let transaction = begin(client).await?;
        transaction.query_typed(LOCK, &[]).await?;
        read(&transaction, 1).await?;
        settle(&transaction, &[], (&[], &[])).await?;
        anyhow::Ok(transaction.rollback().await?)
    };
    check.await.context(
        "the table carteiro_outbox must be as `carteiro relay postgres --print-schema` prints it, and this user must be \
         able to select, update and delete its rows",
    )
}

/// Returns whether it found rows. It finds none while another relay has the lock.
pub(crate) async fn run(client: &mut Client, publisher: &Publisher, metrics: &Metrics) -> Result<bool> {
    let transaction = begin(client).await?;
    let lock = transaction.query_typed_one(LOCK, &[]).await?;
    let (has_lock, age): (bool, Option<f64>) = (lock.try_get(0)?, lock.try_get(1)?);
    metrics.oldest_has_waited(age.unwrap_or_default());
    let rows = if has_lock { read(&transaction, ROWS).await? } else { Vec::new() };
    if rows.is_empty() {
        transaction.rollback().await?;
        return Ok(false);
    }
    let answers = publisher.publish_each(rows.iter().map(event_of).collect()).await?;
    let (mut published, mut refused, mut reasons) = (Vec::new(), Vec::new(), Vec::new());
    for (row, answer) in rows.iter().zip(answers) {
        let id: i64 = row.try_get("id")?;
        match answer {
            Ok(_) => published.push(id),
            Err(refusal) => {
                refused.push(id);
                reasons.push(reason(refusal));
            }
        }
    }
    settle(&transaction, &published, (&refused, &reasons)).await?;
    transaction.commit().await?;
    metrics.took(published.len(), refused.len());
    if let Some((first, reason)) = refused.first().zip(reasons.first()) {
        tracing::warn!(count = refused.len(), first, reason, "rows could not be published, and were marked");
    }
    Ok(true)
}

async fn begin(client: &mut Client) -> Result<Transaction<'_>> {
    let transaction = client.transaction().await?;
    transaction.batch_execute(SETTINGS).await?;
    Ok(transaction)
}

async fn read(transaction: &Transaction<'_>, most: i32) -> Result<Vec<Row>> {
    let largest = limits::LARGEST_DATA_SIZE as i32;
    Ok(transaction.query_typed(PAGE, &[(&most, Type::INT4), (&BYTES, Type::INT8), (&largest, Type::INT4)]).await?)
}

async fn settle(
    transaction: &Transaction<'_>,
    published: &[i64],
    (refused, reasons): (&[i64], &[String]),
) -> Result<()> {
    transaction.query_typed(DELETE, &[(&published, Type::INT8_ARRAY)]).await?;
    transaction.query_typed(MARK, &[(&refused, Type::INT8_ARRAY), (&reasons, Type::TEXT_ARRAY)]).await?;
    Ok(())
}

fn event_of(row: &Row) -> Result<IndependentEvent, Refusal> {
    let malformed = |detail: &dyn ToString| Reason::Malformed { detail: detail.to_string() };
    let text =
        |column| row.try_get::<_, Option<String>>(column).map_err(|_| malformed(&"it is not text in UTF-8")).on(column);
    if row.try_get("size").is_ok_and(|size: i32| size as usize > limits::LARGEST_DATA_SIZE) {
        return Err(Reason::over_size(limits::LARGEST_DATA_SIZE).on("data"));
    }
    let data = text("data")?.map(RawValue::from_string).transpose().map_err(|error| malformed(&error)).on("data")?;
    let aggregate = match (text("aggregate_type")?, text("aggregate_id")?) {
        (None, None) => None,
        (kind, id) => Some(Aggregate { kind: kind.unwrap_or_default(), id: id.unwrap_or_default() }),
    };
    let input = EventInput {
        workspace_id: text("workspace_id")?,
        event_type: text("type")?,
        data,
        environment: text("environment")?,
        aggregate,
        channels: row
            .try_get("channels")
            .map_err(|_| malformed(&"expected a list of texts, with no NULL"))
            .on("channels")?,
        idempotency_key: text("idempotency_key")?,
    };
    Ok(IndependentEvent { input, traceparent: text("traceparent").unwrap_or_default() })
}

/// It names the column, and not the field of REST.
fn reason(mut refusal: Refusal) -> String {
    refusal.field = refusal.field.map(|field| match field.as_str() {
        "workspaceId" => "workspace_id".into(),
        "idempotencyKey" => "idempotency_key".into(),
        "aggregate.type" | "aggregate.id" => field.replace('.', "_"),
        _ => field,
    });
    // It may quote a name from the data, and PostgreSQL's text cannot hold a NUL.
    refusal.to_string().chars().filter(|letter| *letter != '\0').take(REASON_LENGTH).collect()
}
