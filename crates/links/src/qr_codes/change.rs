//! Editing and deleting a QR code.

use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{QrCodeId, Reason, Scope, text::present};
use carteiro_store::{Result, Transaction};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{QrCode, QrCodeRecord, not_found};
use crate::{LinkInput, Links, drafts::Draft, safety::inherit_block};

#[derive(Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct QrCodeChange {
    url: Option<String>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    title: Option<Option<String>>,
    tags: Option<Vec<String>>,
    /// Whether the attached link gets `tags` too.
    apply_tags_to_link: bool,
}

impl Links {
    pub async fn edit_qr_code(&self, caller: &Caller, id: QrCodeId, change: &QrCodeChange) -> Result<QrCode> {
        caller.require(Scope::LinksWrite)?;
        let (workspace, QrCodeChange { url, title, tags, apply_tags_to_link }) = (&caller.workspace, change);
        let fields = &LinkInput { url: url.clone(), title: title.clone(), tags: tags.clone(), ..LinkInput::default() }
            .check()?;
        if *apply_tags_to_link && tags.is_none() {
            return Err(Reason::Required.on("tags").into());
        }
        let edit = |mut transaction: Transaction| async move {
            let code = self
                .qr_codes()
                .find_one(workspace.own(id))
                .session(transaction.session())
                .await?
                .ok_or_else(not_found)?;
            let mut links = self.links_of(&mut transaction, workspace, &code).await?;
            if let Some(title) = &fields.title {
                links[0].title.clone_from(title);
            }
            if let Some(tags) = &fields.tags {
                self.check_tags(&mut transaction, workspace, tags).await?;
                links.iter_mut().take(if *apply_tags_to_link { 2 } else { 1 }).for_each(|link| link.set_tags(tags));
            }
            if let Some(destination) = &fields.destination {
                let siblings: Vec<_> = links[1..]
                    .iter()
                    .flat_map(|link| &link.qr_code_ids)
                    .copied()
                    .filter(|other| *other != id)
                    .collect();
                links.extend(self.backing_links(&mut transaction, workspace, &siblings).await?);
                links.iter_mut().for_each(|link| link.lead_to(destination));
                inherit_block(&mut links);
            }
            self.save(&mut transaction, workspace, &mut links).await?;
            Ok(code)
        };
        let code = self.change(edit).await?;
        Ok(self.show_qr_codes(vec![code]).await?.pop().ok_or_else(not_found)?)
    }

    pub async fn delete_qr_code(&self, caller: &Caller, id: QrCodeId) -> Result<()> {
        caller.require(Scope::LinksWrite)?;
        let workspace = &caller.workspace;
        let delete = |mut transaction: Transaction| async move {
            let codes = self.qr_codes();
            let code = codes
                .find_one_and_delete(workspace.own(id))
                .session(transaction.session())
                .await?
                .ok_or_else(not_found)?;
            let mut links = self.links_of(&mut transaction, workspace, &code).await?;
            links[0].remove(self.store.clock().now());
            links[1..].iter_mut().for_each(|attached| attached.qr_code_ids.retain(|code| *code != id));
            self.archive_scans(&mut transaction, workspace, id).await?;
            self.save(&mut transaction, workspace, &mut links).await
        };
        self.change(delete).await
    }

    /// Its backing link, and then the attached one if it has one.
    async fn links_of(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        code: &QrCodeRecord,
    ) -> Result<Vec<Draft>> {
        let mut links = Vec::new();
        for id in [code.backing_link_id].into_iter().chain(code.link_id) {
            links.push(self.draft(transaction, workspace, id).await?);
        }
        Ok(links)
    }
}
