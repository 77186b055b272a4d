use std::collections::HashMap;

use bson::doc;
use carteiro_accounts::Workspace;
use carteiro_model::{ImportId, OnField, Reason, Refusal, Timestamp, limits, text};
use carteiro_store::{Result, Transaction};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Links, drafts::Draft, link::parse_key};

/// A legacy QR code, which names its links by their keys on the default host.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct QrCodeRow {
    /// The link that is in print, which becomes hidden. With none, a new one is made.
    backing_key: Option<String>,
    attached_key: Option<String>,
    /// The time of each past scan.
    scans: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Checked {
    backing_key: Option<String>,
    attached_key: Option<String>,
    scans: Vec<Timestamp>,
    /// The number of the row of this import that was to make its backing link.
    backing_row: Option<u32>,
}

impl QrCodeRow {
    pub(super) fn check(self, link_rows: &HashMap<String, u32>) -> Result<Checked, Refusal> {
        let key = |typed: &Option<String>, field| text::given(typed.as_deref()).map(parse_key).transpose().on(field);
        let scans = self.scans.unwrap_or_default();
        if scans.len() > limits::IMPORTED_SCANS {
            return Err(Reason::TooMany { max: limits::IMPORTED_SCANS }.on("scans"));
        }
        let backing_key = key(&self.backing_key, "backingKey")?;
        Ok(Checked {
            backing_row: backing_key.as_ref().and_then(|key| link_rows.get(key).copied()),
            backing_key,
            attached_key: key(&self.attached_key, "attachedKey")?,
            scans: scans.iter().map(|time| time.parse()).collect::<Result<_, _>>().on("scans")?,
        })
    }
}

impl Links {
    /// A refusal comes before any write, so the transaction can go on to record it.
    pub(super) async fn import_qr_code(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        import: ImportId,
        row: &Checked,
    ) -> Result<()> {
        // That key may then belong to an unrelated link, which must not be hidden.
        if let Some(number) = row.backing_row {
            let has_failed = doc! { "_id": import, "errors": { "$elemMatch": { "list": "links", "row": number } } };
            if self.imports().count_documents(has_failed).session(transaction.session()).await? > 0 {
                let detail = format!("row {number} of `links`, which has that key, was not imported");
                return Err(Reason::Malformed { detail }.on("backingKey").into());
            }
        }
        let attached = self.draft_by_key(transaction, workspace, &row.attached_key, "attachedKey").await?;
        let backing = self.draft_by_key(transaction, workspace, &row.backing_key, "backingKey").await?;
        let new = || attached.as_ref().map(|attached| self.new_backing(workspace, &attached.destination()));
        let backing = backing.or_else(new).ok_or(Reason::Required).on("backingKey")?;
        if !backing.qr_code_ids.is_empty() || attached.as_ref().is_some_and(|attached| attached.id == backing.id) {
            let detail = "a link cannot both back a QR code and have one attached".into();
            return Err(Reason::Malformed { detail }.on("backingKey").into());
        }
        self.write_qr_code(transaction, workspace, backing, attached, &row.scans).await.map(drop)
    }

    async fn draft_by_key(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        key: &Option<String>,
        field: &str,
    ) -> Result<Option<Draft>> {
        let Some(key) = key else { return Ok(None) };
        let named = doc! { "domainId": null, "keys": key, "workspaceId": &workspace.id };
        let link = self.links().find_one(named).session(transaction.session()).await?;
        Ok(Some(Draft::of(link.ok_or_else(|| Reason::not_found("link")).on(field)?)))
    }
}
