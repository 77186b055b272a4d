//! A key is taken on a host by any link on that host that has or had it, in any workspace, and in the trash too.

use std::collections::HashSet;

use bson::doc;
use carteiro_model::{DomainId, Reason, limits, text};
use carteiro_store::{Result, Transaction};
use rand::distr::{Alphanumeric, SampleString};
use serde::Deserialize;

use super::Link;
use crate::Links;

pub(crate) fn parse_key(typed: &str) -> Result<String, Reason> {
    let key = text::trim(typed);
    text::check_key(key).map(|()| key.into())
}

/// Long enough that it is not worth handling a repeat.
pub(crate) fn random_key() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 10)
}

impl Links {
    /// Every key of the links that hold any of `keys`. A race for a free one is settled by the unique index.
    pub(crate) async fn taken_keys<'a>(
        &self,
        transaction: &mut Transaction,
        domain: Option<DomainId>,
        keys: impl IntoIterator<Item = &'a String>,
    ) -> Result<HashSet<String>> {
        #[derive(Deserialize)]
        struct Holder {
            keys: Vec<String>,
        }
        let holding = doc! { "domainId": domain, "keys": { "$in": keys.into_iter().collect::<Vec<_>>() } };
        let holders = self.links().clone_with_type::<Holder>();
        let holders = transaction.all(holders.find(holding).projection(doc! { "keys": 1 })).await?;
        Ok(holders.into_iter().flat_map(|holder| holder.keys).collect())
    }

    pub(super) async fn check_free(
        &self,
        transaction: &mut Transaction,
        domain: Option<DomainId>,
        key: &String,
    ) -> Result<()> {
        let is_free = self.taken_keys(transaction, domain, [key]).await?.is_empty();
        if is_free { Ok(()) } else { Err(Reason::Taken.on("key").into()) }
    }

    /// The key that it had becomes an alias.
    pub(super) async fn rename(&self, transaction: &mut Transaction, link: &mut Link, key: &String) -> Result<()> {
        if !link.keys.contains(key) {
            if link.keys.len() > limits::LINK_ALIASES {
                return Err(Reason::limit_reached(limits::LINK_ALIASES, "earlier keys").on("key").into());
            }
            self.check_free(transaction, link.domain_id, key).await?;
            link.keys.push(key.clone());
        }
        link.key.clone_from(key);
        Ok(())
    }
}
