//! A QR code encodes a hidden *backing* link of its own, so that its scans are told apart from clicks. It can also be
//! *attached* to an ordinary link, and the two then keep one destination. It refers to both by id.

mod change;
mod create;
mod scan_list;
mod scans;

use std::collections::{HashMap, HashSet};

use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{LinkId, Page, PageRequest, QrCodeId, Reason, Scope, TagId, Timestamp, WorkspaceId};
use carteiro_store::{Error, Result, Table, Transaction, all};
pub use change::QrCodeChange;
pub use create::QrCodeInput;
use mongodb::Collection;
use qrcode::render::svg;
pub use scan_list::{ScanCursor, ScanView};
pub(crate) use scans::Scan;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Links, drafts::Draft, link::Link, safety::Blocker};

const QR_CODES: &str = "qr_codes";

pub(crate) fn tables() -> impl Iterator<Item = Table> {
    scans::tables().into_iter().chain([Table::new(QR_CODES).of_workspaces().index(doc! { "workspaceId": 1, "_id": 1 })])
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct QrCodeRecord {
    #[serde(rename = "_id")]
    pub id: QrCodeId,
    workspace_id: WorkspaceId,
    backing_link_id: LinkId,
    link_id: Option<LinkId>,
}

impl QrCodeRecord {
    pub fn is_backed_by(&self, workspace: &WorkspaceId, link: LinkId) -> bool {
        self.workspace_id == *workspace && self.backing_link_id == link
    }
}

/// Its destination, title and tags are those of its backing link.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct QrCode {
    id: QrCodeId,
    url: String,
    title: Option<String>,
    tags: Vec<TagId>,
    /// What its image encodes.
    short_url: String,
    backing_link_id: LinkId,
    link_id: Option<LinkId>,
    /// What stops its scans: a block of its own, or that of the link to which it is attached.
    blocked_by: Option<Blocker>,
    created_at: Timestamp,
    deleted_at: Option<Timestamp>,
}

fn not_found() -> Reason {
    Reason::not_found("QR code")
}

impl Links {
    fn qr_codes(&self) -> Collection<QrCodeRecord> {
        self.store.collection(QR_CODES)
    }

    pub async fn qr_code(&self, caller: &Caller, id: QrCodeId) -> Result<QrCode> {
        caller.require(Scope::LinksRead)?;
        let found = self.qr_codes().find_one(caller.workspace.own(id)).await?;
        Ok(self.show_qr_codes(found.into_iter().collect()).await?.pop().ok_or_else(not_found)?)
    }

    pub async fn list_qr_codes(&self, caller: &Caller, page: PageRequest<QrCodeId>) -> Result<Page<QrCode>> {
        caller.require(Scope::LinksRead)?;
        let ours = doc! { "workspaceId": &caller.workspace.id };
        let Page { data, next_cursor } =
            caller.request.newest_first(&self.qr_codes(), ours, page, |code| code.id).await?;
        Ok(Page { data: self.show_qr_codes(data).await?, next_cursor })
    }

    /// All that is left of each is its hidden link, and its [scans](Links::list_scans).
    pub async fn list_deleted_qr_codes(&self, caller: &Caller, page: PageRequest<LinkId>) -> Result<Page<QrCode>> {
        caller.require(Scope::LinksRead)?;
        let workspace_id = &caller.workspace.id;
        let gone = doc! { "workspaceId": workspace_id, "deletedAt": { "$type": "date" }, "backs": { "$ne": null } };
        let Page { data, next_cursor } = caller.request.newest_first(&self.links(), gone, page, |link| link.id).await?;
        let view = |backing: &Link| {
            let (id, workspace_id) = (backing.backs?, workspace_id.clone());
            Some(self.qr_view(&QrCodeRecord { id, workspace_id, backing_link_id: backing.id, link_id: None }, backing))
        };
        Ok(Page { data: data.iter().filter_map(view).collect(), next_cursor })
    }

    pub(crate) async fn qr_codes_among(&self, ids: HashSet<QrCodeId>) -> Result<HashMap<QrCodeId, QrCodeRecord>> {
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        let codes = all(self.qr_codes().find(doc! { "_id": { "$in": Vec::from_iter(ids) } })).await?;
        Ok(codes.into_iter().map(|code| (code.id, code)).collect())
    }

    /// As an SVG document.
    pub async fn qr_image(&self, caller: &Caller, id: QrCodeId) -> Result<String> {
        let code = qrcode::QrCode::new(self.qr_code(caller, id).await?.short_url).map_err(Error::fault)?;
        Ok(code.render::<svg::Color<'_>>().build())
    }

    async fn show_qr_codes(&self, codes: Vec<QrCodeRecord>) -> Result<Vec<QrCode>> {
        let ids: Vec<_> = codes.iter().map(|code| code.backing_link_id).collect();
        let mut backing = all(self.links().find(doc! { "_id": { "$in": ids } })).await?;
        self.drop_stray_tags(&mut backing).await?;
        let view = |code: QrCodeRecord| {
            Some(self.qr_view(&code, backing.iter().find(|link| link.id == code.backing_link_id)?))
        };
        Ok(codes.into_iter().filter_map(view).collect())
    }

    fn qr_view(&self, code: &QrCodeRecord, backing: &Link) -> QrCode {
        QrCode {
            id: code.id,
            url: backing.url.clone(),
            title: backing.title.clone(),
            tags: backing.tag_ids.clone(),
            short_url: self.short_url(backing),
            backing_link_id: code.backing_link_id,
            link_id: code.link_id,
            blocked_by: backing.blocked_by(),
            created_at: code.id.created_at(),
            deleted_at: backing.deleted_at,
        }
    }

    /// A link, and then the hidden links of the QR codes that are attached to it.
    pub(crate) async fn with_backing_links(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        id: LinkId,
    ) -> Result<Vec<Draft>> {
        let link = self.draft(transaction, workspace, id).await?;
        let backing = self.backing_links(transaction, workspace, &link.qr_code_ids).await?;
        Ok([link].into_iter().chain(backing).collect())
    }

    async fn backing_links(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        codes: &[QrCodeId],
    ) -> Result<Vec<Draft>> {
        if codes.is_empty() {
            return Ok(Vec::new());
        }
        self.drafts(transaction, workspace, doc! { "backs": { "$in": codes } }).await
    }
}
