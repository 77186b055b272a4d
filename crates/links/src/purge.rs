//! What purging a workspace takes beyond its rows. It needs no [`crate::Links`], since the source may have been
//! turned off since the data was stored.

use bson::{Bson, Document, doc};
use carteiro_model::DomainId;
use carteiro_store::{Purge, Result, Transaction, all};
use serde::Deserialize;

use crate::{
    bio_pages::BIO_PAGES,
    cache::{self, bio_entry, domain_entry, link_entry},
    domains::DOMAINS,
    link::LINKS,
    visits,
};

const PAGE: i64 = 1_000;

/// A link, a domain or a bio page.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cached {
    #[serde(rename = "_id")]
    id: Bson,
    domain_id: Option<DomainId>,
    #[serde(default)]
    keys: Vec<String>,
    hostname: Option<String>,
    handle: Option<String>,
}

impl Cached {
    fn entries(&self) -> impl Iterator<Item = String> {
        let keys = self.keys.iter().map(|key| link_entry(self.domain_id, key));
        keys.chain(self.hostname.as_deref().map(domain_entry)).chain(self.handle.as_deref().map(bio_entry))
    }
}

/// Removes a page of what visitors can see, and queues its cache entries. Returns whether it found anything.
pub async fn purge_public_pages(purge: &Purge) -> Result<bool> {
    let (store, mut found) = (purge.store(), false);
    for collection in [LINKS, DOMAINS, BIO_PAGES] {
        let rows = &store.collection::<Cached>(collection);
        let page =
            &purge.unless_finished(all(rows.find(doc! { "workspaceId": &purge.workspace }).limit(PAGE)).await?).await?;
        if page.is_empty() {
            continue;
        }
        let remove = |mut transaction: Transaction| async move {
            let these: Document = doc! { "_id": { "$in": page.iter().map(|row| &row.id).collect::<Vec<_>>() } };
            rows.delete_many(these).session(transaction.session()).await?;
            cache::queue(store, &mut transaction, &purge.workspace, page.iter().flat_map(Cached::entries).collect())
                .await
        };
        store.transact(remove).await?;
        found = true;
    }
    Ok(found)
}

/// Removes the queued entries from the cache, and the workspace's visits that no worker has read.
pub async fn purge_redis(purge: &Purge) -> Result<()> {
    let store = purge.store();
    if store.redis().is_some() {
        let mut redis = cache::own_connection(store, visits::PATIENCE).await?;
        cache::apply_queue(store, &mut redis).await?;
        visits::remove_unread(purge, &mut redis).await?;
    }
    Ok(())
}
