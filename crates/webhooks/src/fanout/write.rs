//! What pages and batches have in common: routing an event that has waited, and writing it in their transaction.

use carteiro_accounts::Workspace;
use carteiro_model::{EventId, Timestamp};
use carteiro_outbox::{Entry, Subscribers, routing::Stage};
use carteiro_store::{Clock, Result, Retry, Stamp, commit};
use carteiro_traces::PublishSpan;
use mongodb::{ClientSession, options::WriteModel};

use super::{FanOut, positions::Positions};
use crate::{
    events::EventRow,
    queue::{DeliveryWrites, Recipient, Written},
    sequence::Numbers,
};

/// A valid event, and who is to get it.
pub(super) struct RoutedEvent<'a> {
    pub entry: Entry,
    pub workspace: &'a Workspace,
    pub recipients: Vec<Recipient>,
}

impl<'a> RoutedEvent<'a> {
    /// `last` is the stamp of a batch's last receipt. For any other event, it is the entry's own.
    pub fn new(entry: Entry, last: Stamp, workspace: &'a Workspace, subscribers: &Subscribers) -> Self {
        let stage = Stage::Waiting { first: entry.stamp, last };
        let recipients = subscribers.recipients(&entry.event, stage, &workspace.profile);
        Self { recipients: recipients.into_iter().map(Recipient::from).collect(), entry, workspace }
    }

    /// For an event whose data is not what a filter is to see, since it is yet to be put in a batch or has been erased.
    pub fn unfiltered(entry: Entry, workspace: &'a Workspace, subscribers: &Subscribers) -> Self {
        let stage = Stage::Waiting { first: entry.stamp, last: entry.stamp };
        let recipients = subscribers.possible_recipients(&entry.event, stage, &workspace.profile);
        Self { recipients: recipients.map(Recipient::from).collect(), entry, workspace }
    }

    fn is_ordered(&self) -> bool {
        self.recipients.iter().any(Recipient::is_ordered)
    }

    pub fn is_batched(&self) -> bool {
        self.workspace.profile.is_batched(&self.entry.event.event_type)
    }

    pub fn is_stored(&self) -> bool {
        self.workspace.profile.keep_unrouted || !self.recipients.is_empty()
    }

    /// A row that another program wrote has no id yet, and only its stamp to tell its time.
    pub fn id_and_time(&self, clock: &Clock) -> (EventId, Timestamp) {
        match self.entry.id {
            Some(id) => (id, id.created_at()),
            None => (clock.new_id(), Timestamp::from_millis(i64::from(self.entry.stamp.0.time) * 1000)),
        }
    }
}

/// Commits the session's transaction if its work succeeded, and aborts it if not.
pub(super) async fn commit_or_abort<T>(session: &mut ClientSession, outcome: Result<T>) -> Result<T> {
    if outcome.is_ok() {
        commit(session).await?;
    } else {
        // It fails only when the transaction has already ended.
        let _ = session.abort_transaction().await;
    }
    outcome
}

impl FanOut {
    /// Numbers the events that need a `sequence` or a position, and writes them, their deliveries and then `also`.
    pub(super) async fn write_events(
        &self,
        session: &mut ClientSession,
        events: &[RoutedEvent<'_>],
        mut also: Vec<WriteModel>,
    ) -> Result<Written> {
        let workspaces: Vec<_> = events.iter().map(|event| event.workspace).collect();
        let mut numbers = Numbers::take(&self.store, &workspaces).await?;
        let ordered = events.iter().filter(|event| event.is_ordered()).map(|event| &event.workspace.id).collect();
        let mut positions = Positions::read(&self.store, session, ordered).await?;
        let (mut writes, mut spans) = (DeliveryWrites::new(&self.store), Vec::new());
        for event in events {
            let RoutedEvent { entry, workspace, recipients } = event;
            let (id_and_time, sequence) = (event.id_and_time(self.store.clock()), numbers.next_for(workspace));
            let mut row =
                EventRow::published(workspace, &entry.event, id_and_time, sequence).found_by(&entry.search_keys);
            (row.stamp, row.erased) = (Some(entry.stamp), entry.is_erased);
            if row.erased {
                row.body.clear();
            }
            row.traceparent = entry.id.and(entry.traceparent.clone());
            // It has had no span yet, unless it came through a publisher.
            if row.traceparent.is_none()
                && let Some(span) = PublishSpan::start(entry.traceparent.as_deref(), &workspace.id, &row.event_type)
            {
                row.traceparent = span.traceparent();
                spans.push((span, workspace.profile.show_event_id(row.id)));
            }
            writes.add_event(row, event.is_ordered().then(|| positions.next_for(&workspace.id)), recipients, workspace);
        }
        also.extend(positions.writes(&self.store));
        let written = writes.write(session, Retry::Transaction, also.into_iter().map(Into::into).collect()).await?;
        spans.into_iter().for_each(|(span, id)| span.end(Ok(&id)));
        Ok(written)
    }
}
