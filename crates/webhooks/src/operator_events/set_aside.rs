//! Tells the operator of rows that were set aside.

use bson::doc;
use carteiro_outbox::SetAsideRow;
use carteiro_store::{Result, Store, wakeups::Wake};
use mongodb::ClientSession;
use serde_json::json;

use super::{
    OperatorEvents,
    topic::{OUTBOX_TOPIC, Topic, topics},
};

/// For the transaction that sets `rows` aside. With none, it sends only the count of those that were held back, if that
/// is due. Returns what to announce once it has committed.
pub(crate) async fn record_set_aside(
    store: &Store,
    session: &mut ClientSession,
    rows: &[SetAsideRow],
) -> Result<Option<Wake>> {
    let Some(mut events) = OperatorEvents::if_wanted(store, session).await? else {
        topics(store).delete_one(doc! { "_id": OUTBOX_TOPIC }).session(session).await?;
        return Ok(None);
    };
    let stored = topics(store).find_one(doc! { "_id": OUTBOX_TOPIC }).session(&mut *session).await?;
    let (mut topic, now) = (stored.unwrap_or_else(|| Topic::new(OUTBOX_TOPIC)), store.clock().now());
    let mut due = Vec::from_iter(topic.allowance.release(now));
    for SetAsideRow { id, workspace_id, reason, .. } in rows {
        due.extend(topic.allowance.take(json!({ "workspaceId": workspace_id, "rowId": id, "reason": reason }), 1, now));
    }
    due.iter().try_for_each(|data| events.add("outbox.set_aside", data))?;
    store.client().bulk_write([topic.into_write(store)?]).session(&mut *session).await?;
    events.insert(store, session).await
}
