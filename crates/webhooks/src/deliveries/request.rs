//! What is stored of a delivery that someone asked for.

use bson::{Document, doc};
use carteiro_model::{DeliveryId, RecoveryId, Trigger, profile::TEST_EVENT};
use carteiro_store::{Migration, Result, Store, to_bson};
use futures_util::TryStreamExt;
use mongodb::options::UpdateOneModel;
use serde::{Deserialize, Serialize};

use super::DeliveryKey;
use crate::queue;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    /// The delivery's own id. The row's key begins with its endpoint's, so it cannot find the row by this alone.
    pub id: DeliveryId,
    pub trigger: Trigger,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery: Option<RecoveryId>,
    /// Its event is a type's example, which was sent as a test. This delivery may be a redelivery of that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub example: bool,
}

pub(crate) fn request_order() -> Document {
    doc! { "request.id": 1 }
}

/// Format 1 stored only `manual`, which does not tell a recovery from a redelivery.
pub(super) fn trigger(manual: bool, request: Option<Request>, event_type: &str) -> Trigger {
    match request {
        Some(request) => request.trigger,
        None if !manual => Trigger::Automatic,
        None if event_type == TEST_EVENT => Trigger::Test,
        None => Trigger::Redelivery,
    }
}

pub(super) const MIGRATION: Migration = Migration {
    number: 6,
    description: "indexing tests and redeliveries by their ids",
    run: |store| Box::pin(add_requests(store)),
};

async fn add_requests(store: Store) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        _id: DeliveryKey,
        r#type: String,
    }
    for rows in queue::queue_then_log(&store).map(|rows| rows.clone_with_type::<Row>()) {
        let found = rows.find(doc! { "manual": true, "request.id": null }).projection(doc! { "type": 1 });
        let mut pages = found.await?.try_chunks(1_000);
        while let Some(page) = pages.try_next().await.map_err(|error| error.1)? {
            let add = |row: Row| {
                let request = Request {
                    id: row._id.delivery,
                    trigger: trigger(true, None, &row.r#type),
                    recovery: None,
                    example: false,
                };
                let update = UpdateOneModel::builder().namespace(rows.namespace()).filter(doc! { "_id": row._id });
                Ok(update.update(doc! { "$set": { "request": to_bson(&request)? } }).build())
            };
            store.client().bulk_write(page.into_iter().map(add).collect::<Result<Vec<_>>>()?).await?;
        }
    }
    Ok(())
}
