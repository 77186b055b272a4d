use std::time::Duration;

use bson::doc;
use carteiro_model::text;
use carteiro_store::{Result, all};
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::{Links, cache::bio_entry};

/// The published revision, as a visitor sees it.
#[derive(Serialize, Deserialize)]
pub struct PublicPage {
    pub title: String,
    /// The label and the short URL of each link. A destination is never shown, since it may be behind a password.
    pub links: Vec<(String, String)>,
}

impl Links {
    pub async fn public_page(&self, handle: &str) -> Result<Option<PublicPage>> {
        let handle = handle.to_lowercase();
        if text::check_key(&handle).is_err() {
            return Ok(None);
        }
        self.cached(&bio_entry(&handle), Duration::ZERO, self.published(&handle)).await
    }

    fn published<'a>(&'a self, handle: &'a str) -> BoxFuture<'a, Result<Option<PublicPage>>> {
        Box::pin(async move {
            let page = self.bio_pages().find_one(doc! { "handle": handle }).await?;
            let Some(revision) = page.and_then(|page| page.published) else { return Ok(None) };
            let mut links = all(self.links().find(doc! { "_id": { "$in": &revision.link_ids } })).await?;
            links.retain(|link| link.deleted_at.is_none() && link.blocked_by().is_none() && link.backs.is_none());
            links.sort_by_key(|link| revision.link_ids.iter().position(|id| *id == link.id));
            let links = links
                .iter()
                .map(|link| (link.title.clone().unwrap_or_else(|| self.short_url(link)), self.short_url(link)));
            Ok(Some(PublicPage { title: revision.title, links: links.collect() }))
        })
    }
}
