use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{OnField, Reason, Scope, Timestamp, text};
use carteiro_store::{
    Result, Transaction,
    idempotency::{IdempotencyKey, plain_claim},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{QrCode, QrCodeRecord};
use crate::{
    LinkInput, Links,
    drafts::Draft,
    link::{Destination, random_key},
};

/// It has either a `url` or a `linkId`.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct QrCodeInput {
    #[schema(example = "https://example.com/menu")]
    url: Option<String>,
    link_id: Option<String>,
    title: Option<String>,
    tags: Option<Vec<String>>,
}

impl Links {
    pub async fn create_qr_code(
        &self,
        caller: &Caller,
        input: &QrCodeInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<QrCode> {
        caller.require(Scope::LinksWrite)?;
        let (workspace, QrCodeInput { url, link_id, title, tags }) = (&caller.workspace, input);
        let fields =
            &LinkInput { url: url.clone(), title: Some(title.clone()), tags: tags.clone(), ..LinkInput::default() }
                .check()?;
        let link_id = text::given(link_id.as_deref()).map(str::parse).transpose().on("linkId")?;
        if link_id.is_some() && url.is_some() {
            return Err(Reason::Malformed { detail: "give it or `linkId`, and not both".into() }.on("url").into());
        }
        let create = |mut transaction: Transaction| async move {
            let attached = match link_id {
                Some(id) => Some(self.draft(&mut transaction, workspace, id).await?),
                None => None,
            };
            let destination = fields.destination.clone().or(attached.as_ref().map(|link| link.destination()));
            let mut backing = self.new_backing(workspace, &destination.ok_or(Reason::Required).on("url")?);
            backing.title = fields.title.clone().flatten();
            backing.tag_ids = fields.tags.clone().unwrap_or_default();
            self.check_tags(&mut transaction, workspace, &backing.tag_ids).await?;
            self.write_qr_code(&mut transaction, workspace, backing, attached, &[]).await
        };
        self.store.transact_claimed(plain_claim(key, &workspace.id, "create QR code", input)?, create).await
    }

    pub(crate) fn new_backing(&self, workspace: &Workspace, destination: &Destination) -> Draft {
        Draft::new(self.new_link(&workspace.id, random_key(), destination))
    }

    /// It writes nothing but the lock before it has made its last refusal.
    pub(crate) async fn write_qr_code(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        backing: Draft,
        attached: Option<Draft>,
        past_scans: &[Timestamp],
    ) -> Result<QrCode> {
        let mut links: Vec<_> = [backing].into_iter().chain(attached).collect();
        links.iter().try_for_each(|link| link.check_not_hidden().and(link.check_not_trashed()))?;
        if let [backing, attached] = &mut links[..] {
            attached.blocked_by().map_or(Ok(()), |_| Err(Reason::Blocked))?;
            backing.password_hash = attached.password_hash.clone().or(backing.password_hash.take());
        }
        // Creations take turns, or each would count the others out.
        transaction.lock(&workspace.id, "QR codes").await?;
        let (codes, quota) = (self.qr_codes(), workspace.plan.qr_quota);
        if codes.count_documents(doc! { "workspaceId": &workspace.id }).session(transaction.session()).await?
            >= quota.into()
        {
            return Err(Reason::limit_reached(quota as usize, "QR codes").into());
        }

        let code = QrCodeRecord {
            id: self.store.clock().new_id(),
            workspace_id: workspace.id.clone(),
            backing_link_id: links[0].id,
            link_id: links.get(1).map(|link| link.id),
        };
        links[0].backs = Some(code.id);
        links[1..].iter_mut().for_each(|attached| attached.qr_code_ids.push(code.id));
        codes.insert_one(&code).session(transaction.session()).await?;
        self.add_past_scans(transaction, &code, past_scans).await?;
        self.save(transaction, workspace, &mut links).await?;
        Ok(self.qr_view(&code, &links[0]))
    }
}
