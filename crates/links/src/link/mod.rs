//! A link: a key on a host, which leads to a destination.

mod create;
mod edit;
mod fields;
mod keys;
pub(crate) mod password;
mod read;

use bson::doc;
use carteiro_model::{DomainId, LinkId, MemberId, QrCodeId, Reason, Risk, TagId, Timestamp, WorkspaceId};
use carteiro_store::Table;
pub use fields::LinkInput;
pub(crate) use fields::{Destination, ids};
pub(crate) use keys::{parse_key, random_key};
use mongodb::Collection;
pub use read::{LinkFilter, LinkView};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Links,
    campaigns::Variant,
    safety::{self, Blocker},
};

pub(crate) const LINKS: &str = "links";

pub(crate) fn table() -> Table {
    let by = |table: Table, field| table.partial(doc! { field: 1, "_id": 1 }, doc! { field: { "$exists": true } });
    let table = Table::new(LINKS)
        .migration(safety::MIGRATION)
        .unique(doc! { "domainId": 1, "keys": 1 })
        .index(doc! { "workspaceId": 1, "_id": 1 })
        .partial(doc! { "workspaceId": 1, "_id": -1 }, doc! { "deletedAt": { "$type": "date" } })
        .index(doc! { "isListed": 1, "destinationHost": 1 });
    ["tagIds", "variants.campaignId", "domainId", "backs"].into_iter().fold(table, by)
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Link {
    #[serde(rename = "_id")]
    pub id: LinkId,
    pub workspace_id: WorkspaceId,
    /// Neither of these is set on the default host, whose name can then change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain_id: Option<DomainId>,
    pub hostname: Option<String>,
    pub key: String,
    /// Every key that it has had, the current one too. They all lead to it.
    pub keys: Vec<String>,
    pub url: String,
    pub destination_host: String,
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tag_ids: Vec<TagId>,
    #[serde(deserialize_with = "Variant::deserialize_list")]
    pub variants: Vec<Variant>,
    pub password_hash: Option<String>,
    pub owner_id: Option<MemberId>,
    /// The QR codes that are attached to it.
    pub qr_code_ids: Vec<QrCodeId>,
    /// The QR code whose hidden link it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backs: Option<QrCodeId>,
    /// The outside scanner's verdict, and the blocklist's. Neither undoes the other.
    pub risk: Option<Risk>,
    pub is_listed: bool,
    pub reports: u32,
    /// For a hidden link: what blocks the link to which its QR code is attached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited_block: Option<Blocker>,
    pub deleted_at: Option<Timestamp>,
    pub updated_at: Timestamp,
    pub revision: i64,
}

/// An event's `data`. It is a type of its own, so that no other field can ever get into one.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = LinkFacts)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Facts {
    id: LinkId,
    domain: String,
    key: String,
    url: String,
    title: Option<String>,
    deleted_at: Option<Timestamp>,
}

impl Link {
    pub fn facts(&self, default_host: &str) -> Facts {
        Facts {
            id: self.id,
            domain: self.hostname.as_deref().unwrap_or(default_host).into(),
            key: self.key.clone(),
            url: self.url.clone(),
            title: self.title.clone(),
            deleted_at: self.deleted_at,
        }
    }

    pub fn destination(&self) -> Destination {
        Destination { url: self.url.clone(), host: self.destination_host.clone() }
    }

    /// Verdicts stay for as long as the host does, so that changing a path lifts no block.
    pub fn lead_to(&mut self, Destination { url, host }: &Destination) {
        if self.destination_host != *host {
            (self.destination_host, self.risk, self.is_listed) = (host.clone(), None, false);
        }
        self.url.clone_from(url);
    }

    /// Whether a visitor could not tell them apart.
    pub fn looks_like(&self, other: &Self) -> bool {
        let visible = |link: &Self| {
            let address = (link.domain_id, link.key.clone(), link.url.clone(), link.title.clone());
            (address, link.password_hash.clone(), link.deleted_at, link.blocked_by(), link.backs)
        };
        visible(self) == visible(other) && self.variants == other.variants
    }

    /// The hidden link of a deleted QR code. Its row stays, so that nobody else gets a key that is in print.
    pub fn is_gone(&self) -> bool {
        self.backs.is_some() && self.deleted_at.is_some()
    }

    /// Makes a hidden link [gone](Link::is_gone). It then refers to nothing, so no later change reaches it.
    pub fn remove(&mut self, now: Timestamp) {
        (self.deleted_at, self.tag_ids, self.variants) = (Some(now), Vec::new(), Vec::new());
        self.inherited_block = None;
    }

    pub fn check_not_hidden(&self) -> Result<(), Reason> {
        self.backs.map_or(Ok(()), |qr_code| Err(Reason::Hidden { qr_code: qr_code.to_string() }))
    }

    pub fn check_not_trashed(&self) -> Result<(), Reason> {
        self.deleted_at.map_or(Ok(()), |_| Err(Reason::Trashed))
    }
}

impl Links {
    pub(crate) fn links(&self) -> Collection<Link> {
        self.store.collection(LINKS)
    }

    /// A link on the default host, with nothing but its key and destination.
    pub(crate) fn new_link(&self, workspace: &WorkspaceId, key: String, destination: &Destination) -> Link {
        Link {
            id: self.store.clock().new_id(),
            workspace_id: workspace.clone(),
            domain_id: None,
            hostname: None,
            keys: vec![key.clone()],
            key,
            url: destination.url.clone(),
            destination_host: destination.host.clone(),
            title: None,
            tag_ids: Vec::new(),
            variants: Vec::new(),
            password_hash: None,
            owner_id: None,
            qr_code_ids: Vec::new(),
            backs: None,
            risk: None,
            is_listed: false,
            reports: 0,
            inherited_block: None,
            deleted_at: None,
            updated_at: self.store.clock().now(),
            revision: 0,
        }
    }

    pub(crate) fn short_url(&self, link: &Link) -> String {
        self.address_of(link.hostname.as_deref(), &link.key)
    }

    /// `hostname` is `None` for the default host.
    pub fn address_of(&self, hostname: Option<&str>, key: &str) -> String {
        match hostname {
            Some(hostname) => format!("https://{hostname}/{key}"),
            None => format!("{}/r/{key}", self.accounts.public_url()),
        }
    }
}
