//! A flush turns due receipts into batches. They are marked as batched in the transaction that creates their event.

use std::{
    collections::{BTreeSet, HashMap},
    ops::RangeInclusive,
};

use bson::doc;
use carteiro_accounts::Workspace;
use carteiro_model::WorkspaceId;
use carteiro_outbox::{Entry, NewEvent, RECEIPTS, ReceiptRow, Subscribers, receipt_order};
use carteiro_store::{Error, Partition, Result, begin};
use futures_util::TryStreamExt;
use mongodb::{
    ClientSession,
    options::{Hint, UpdateManyModel},
};
use serde_json::value::RawValue;

use super::{
    FanOut,
    pending_batches::{BATCH, PendingBatch, is_due, pending_batches, share},
    write::{RoutedEvent, commit_or_abort},
};
use crate::queue::Written;

impl FanOut {
    /// Returns whether any were due, in which case more may be. `last` is the workspace that was served last.
    pub(super) async fn flush(
        &self,
        partitions: &RangeInclusive<Partition>,
        last: &mut Option<WorkspaceId>,
    ) -> Result<bool> {
        let (mut due, now) = (pending_batches(&self.store, partitions, None).await?, self.store.clock().now());
        due.retain(|pending| is_due(pending.size, pending.since, now) && self.has(&pending.workspace));
        if due.is_empty() {
            return Ok(false);
        }
        // A closed gate leaves its receipts where they are.
        let workspaces = self.accounts.workspaces(due.iter().map(|pending| &pending.workspace)).await?;
        due.retain(|pending| workspaces.get(&pending.workspace).is_some_and(|workspace| workspace.is_open));
        let shares = share(due, last.as_ref());
        let Some((pending, _)) = shares.last() else { return Ok(false) };
        *last = Some(pending.workspace.clone());

        let session = &mut self.store.client().start_session().await?;
        begin(session).await?;
        let outcome = self.write_batches(session, &shares, &workspaces).await;
        commit_or_abort(session, outcome).await?.announce(&self.handoff);
        Ok(true)
    }

    async fn write_batches(
        &self,
        session: &mut ClientSession,
        shares: &[(PendingBatch, usize)],
        workspaces: &HashMap<WorkspaceId, Workspace>,
    ) -> Result<Written> {
        let ids: Vec<_> = shares.iter().map(|(pending, _)| pending.workspace.clone()).collect();
        let subscribers = Subscribers::read_with_former_rules(&self.store, session, &ids).await?;
        let (receipts, now) = (self.store.collection::<ReceiptRow>(RECEIPTS), self.store.clock().now());
        let (mut events, mut consuming) = (Vec::new(), Vec::new());
        for (pending, batches) in shares {
            let workspace = &workspaces[&pending.workspace];
            let oldest = receipts
                .find(self.store.narrowed(doc! { "pile": &pending.key }, [&workspace.id]))
                .hint(Hint::Keys(receipt_order()))
                .sort(doc! { "stamp": 1 });
            let most = batches * BATCH;
            let mut cursor = oldest.limit(most as i64).batch_size(most as u32).session(&mut *session).await?;
            let rows: Vec<_> = cursor.stream(session).try_collect().await?;
            for batch in rows.chunks(BATCH).filter(|batch| is_due(batch.len(), batch[0].received_at, now)) {
                let entry = self.entry_of(batch)?;
                // The rows stay, so that a receipt which is recorded again is known to be a repeat.
                let done = doc! {
                    "$unset": { "pile": "", "entry": "", "searchKeys": "" },
                    "$set": { "batchId": entry.id, "expiresAt": now + workspace.retention },
                };
                let these = doc! { "_id": { "$in": batch.iter().map(|receipt| receipt.id).collect::<Vec<_>>() } };
                let consume = UpdateManyModel::builder()
                    .namespace(receipts.namespace())
                    .filter(self.store.narrowed(these, [&workspace.id]));
                consuming.push(consume.update(done).build().into());
                events.push(RoutedEvent::new(entry, batch[batch.len() - 1].stamp, workspace, &subscribers));
            }
        }
        if consuming.is_empty() {
            return Ok(Written::default());
        }
        events.retain(RoutedEvent::is_stored);
        self.write_events(session, &events, consuming).await
    }

    /// A batch has the stamp of its first receipt, so an endpoint that was created after that does not get it.
    fn entry_of(&self, batch: &[ReceiptRow]) -> Result<Entry> {
        let (first, entries) = (&batch[0], batch.iter().map(|receipt| receipt.entry.as_str()).collect::<Vec<_>>());
        let data = format!(r#"{{"count":{},"events":[{}]}}"#, batch.len(), entries.join(","));
        let event = NewEvent {
            workspace: first.workspace_id.clone(),
            event_type: first.event_type.clone(),
            data: RawValue::from_string(data).map_err(Error::fault)?,
            environment: first.environment,
            aggregate: None,
            channels: first.channels.clone(),
            options: None,
        };
        let search_keys: BTreeSet<_> = batch.iter().flat_map(ReceiptRow::all_search_keys).collect();
        let (id, search_keys) = (Some(self.store.clock().new_id()), search_keys.into_iter().collect());
        Ok(Entry { id, stamp: first.stamp, event, search_keys, is_erased: false, traceparent: None })
    }
}
