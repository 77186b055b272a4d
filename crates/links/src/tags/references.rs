//! The tags that links name.

use std::collections::{BTreeMap, HashMap};

use bson::doc;
use carteiro_accounts::Workspace;
use carteiro_model::TagId;
use carteiro_store::{Result, Transaction, all};

use super::{TagRecord, not_found};
use crate::{Links, link::Link};

impl Link {
    /// Tags have no order, so the same ones in another change nothing.
    pub(crate) fn set_tags(&mut self, tags: &[TagId]) {
        if tags.len() != self.tag_ids.len() || !tags.iter().all(|tag| self.tag_ids.contains(tag)) {
            self.tag_ids = tags.into();
        }
    }
}

impl Links {
    /// Those of `ids` that are the workspace's.
    pub(crate) async fn own_tags(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        ids: &[TagId],
    ) -> Result<Vec<TagId>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let found =
            transaction.all(self.tags().find(doc! { "_id": { "$in": ids }, "workspaceId": &workspace.id })).await?;
        Ok(found.into_iter().map(|tag| tag.id).collect())
    }

    /// `ids` has no repeats.
    pub(crate) async fn check_tags(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        ids: &[TagId],
    ) -> Result<()> {
        let are_ours = self.own_tags(transaction, workspace, ids).await?.len() == ids.len();
        if are_ours { Ok(()) } else { Err(not_found().on("tags").into()) }
    }

    /// Tagging a link does not lock the tag, so that such writes never queue. One that races with the tag's deletion
    /// leaves an id behind, which is hidden here.
    pub(crate) async fn drop_stray_tags(&self, links: &mut [Link]) -> Result<()> {
        let ids: Vec<_> = links.iter().flat_map(|link| link.tag_ids.clone()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let tags = all(self.tags().find(doc! { "_id": { "$in": ids } })).await?;
        let owners: HashMap<_, _> = tags.into_iter().map(|tag| (tag.id, tag.workspace_id)).collect();
        for link in links {
            link.tag_ids.retain(|id| owners.get(id) == Some(&link.workspace_id));
        }
        Ok(())
    }

    /// The id of each name, by its lower case. Tags are made for those that have none.
    pub(crate) async fn tags_named<'a>(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<HashMap<String, TagId>> {
        let mut missing = BTreeMap::new();
        for name in names {
            missing.entry(name.to_lowercase()).or_insert(name);
        }
        let named = doc! { "workspaceId": &workspace.id, "lowerName": { "$in": missing.keys().collect::<Vec<_>>() } };
        let known = transaction.all(self.tags().find(named)).await?;
        known.iter().for_each(|tag| _ = missing.remove(&tag.lower_name));
        let new: Vec<_> =
            missing.into_values().map(|name| TagRecord::new(self.store.clock().new_id(), workspace, name)).collect();
        if !new.is_empty() {
            self.tags().insert_many(&new).session(transaction.session()).await?;
        }
        Ok(known.into_iter().chain(new).map(|tag| (tag.lower_name, tag.id)).collect())
    }
}
