//! How a change to links commits with its events.

use std::ops::{Deref, DerefMut};

use bson::{Document, doc};
use carteiro_accounts::Workspace;
use carteiro_model::{LinkId, Reason, limits, profile::Aggregate};
use carteiro_outbox::NewEvent;
use carteiro_store::{Result, Transaction, insertion, replacement};
use mongodb::options::WriteModel;
use serde::Deserialize;

use crate::{Links, link::Link};

/// A link that is being changed, along with what it was.
pub(crate) struct Draft {
    pub before: Option<Link>,
    pub link: Link,
}

impl Draft {
    pub fn new(link: Link) -> Self {
        Self { before: None, link }
    }

    pub fn of(stored: Link) -> Self {
        Self { before: Some(stored.clone()), link: stored }
    }

    /// Counts it as changed, for when only something that it refers to has.
    pub fn touch(&mut self) {
        self.link.revision += 1;
    }

    fn event_type(&self) -> Option<&'static str> {
        match &self.before {
            None => Some("link.created"),
            Some(before) if *before == self.link => None,
            Some(before) if before.deleted_at.is_none() && self.deleted_at.is_some() => Some("link.deleted"),
            Some(_) => Some("link.updated"),
        }
    }
}

impl Deref for Draft {
    type Target = Link;

    fn deref(&self) -> &Link {
        &self.link
    }
}

impl DerefMut for Draft {
    fn deref_mut(&mut self) -> &mut Link {
        &mut self.link
    }
}

#[derive(Deserialize)]
struct Extent {
    links: usize,
    bytes: usize,
}

impl Links {
    /// One of the workspace's links, which may be in the trash or hidden.
    pub(crate) async fn draft(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        id: LinkId,
    ) -> Result<Draft> {
        let stored = self.links().find_one(workspace.own(id)).session(transaction.session()).await?;
        Ok(Draft::of(stored.filter(|link| !link.is_gone()).ok_or_else(|| Reason::not_found("link"))?))
    }

    /// The workspace's links that match. Another workspace's never do, whatever they refer to.
    pub(crate) async fn drafts(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        mut filter: Document,
    ) -> Result<Vec<Draft>> {
        const MOST: usize = limits::LINKS_IN_A_CHANGE;
        filter.insert("workspaceId", &workspace.id);
        let links = self.links();
        let measure = [
            doc! { "$match": &filter },
            doc! { "$limit": MOST as i64 + 1 },
            doc! { "$group": { "_id": null, "links": { "$sum": 1 }, "bytes": { "$sum": { "$bsonSize": "$$ROOT" } } } },
        ];
        let mut measured = links.aggregate(measure).with_type::<Extent>().session(transaction.session()).await?;
        match measured.next(transaction.session()).await.transpose()? {
            None => return Ok(Vec::new()),
            Some(Extent { links, .. }) if links > MOST => {
                return Err(Reason::limit_reached(MOST, "links in one change").into());
            }
            Some(Extent { bytes, .. }) if bytes > limits::CHANGE_SIZE => {
                return Err(Reason::limit_reached(limits::CHANGE_SIZE >> 20, "MiB of links in one change").into());
            }
            Some(_) => {}
        }
        Ok(transaction.all(links.find(filter)).await?.into_iter().map(Draft::of).collect())
    }

    /// Writes the drafts that have changed, and records an event for each, in a fixed number of round trips.
    ///
    /// A link that another transaction has written since it was loaded makes this one run again. So no change is lost,
    /// and no event carries fields that were already out of date.
    pub(crate) async fn save(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        drafts: &mut [Draft],
    ) -> Result<()> {
        let (mut writes, mut events) = (Vec::new(), Vec::new());
        for draft in drafts.iter_mut() {
            let Some(event_type) = draft.event_type() else { continue };
            draft.revision += 1;
            draft.updated_at = self.store.clock().now();
            writes.push(self.write_of(draft)?);
            let (aggregate, data) = (Aggregate::new("link", draft.id), draft.facts(&self.default_host));
            events.push(NewEvent::about(&workspace.id, event_type, aggregate, &data)?);
        }
        if writes.is_empty() {
            return Ok(());
        }
        self.store.client().bulk_write(writes).session(transaction.session()).await?;
        self.invalidate_links(transaction, workspace, drafts).await?;
        self.outbox.record(transaction, &workspace.profile, &events).await
    }

    /// For changes that neither a receiver nor a visitor can see.
    pub(crate) async fn save_without_events(&self, transaction: &mut Transaction, drafts: &[Draft]) -> Result<()> {
        let changed = drafts.iter().filter(|draft| draft.event_type().is_some());
        let writes = changed.map(|draft| self.write_of(draft)).collect::<Result<Vec<_>>>()?;
        if !writes.is_empty() {
            self.store.client().bulk_write(writes).session(transaction.session()).await?;
        }
        Ok(())
    }

    pub(crate) async fn save_one(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        draft: Draft,
    ) -> Result<Link> {
        let mut drafts = [draft];
        self.save(transaction, workspace, &mut drafts).await?;
        let [saved] = drafts;
        Ok(saved.link)
    }

    fn write_of(&self, draft: &Draft) -> Result<WriteModel> {
        match draft.before {
            None => insertion(&self.links(), &draft.link),
            Some(_) => replacement(&self.links(), draft.id, &draft.link),
        }
    }
}
