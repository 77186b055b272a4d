use std::{slice, str::FromStr};

use bson::{Bson, doc};
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{
    CampaignId, DomainId, LinkId, MemberId, OnField, Page, PageRequest, QrCodeId, Reason, Refusal, Risk, Scope, TagId,
    Timestamp, text,
};
use carteiro_store::Result;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Facts, Link};
use crate::{Links, campaigns::VariantView, safety::Blocker};

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Link)]
#[serde(rename_all = "camelCase")]
pub struct LinkView {
    #[serde(flatten)]
    facts: Facts,
    short_url: String,
    aliases: Vec<String>,
    tags: Vec<TagId>,
    variants: Vec<VariantView>,
    has_password: bool,
    risk: Option<Risk>,
    blocked_by: Option<Blocker>,
    qr_code_ids: Vec<QrCodeId>,
    backs: Option<QrCodeId>,
    owner_id: Option<MemberId>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

/// A list's query as someone sent it.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LinkFilter {
    cursor: Option<String>,
    limit: Option<String>,
    #[schema(value_type = Option<bool>)]
    trashed: Option<String>,
    tag_id: Option<String>,
    campaign_id: Option<String>,
    domain_id: Option<String>,
}

fn id_in<Id: FromStr<Err = Reason> + Into<Bson>>(typed: &Option<String>, field: &str) -> Result<Option<Bson>, Refusal> {
    text::given(typed.as_deref()).map(|id| id.parse().map(Id::into)).transpose().on(field)
}

impl Links {
    pub async fn link(&self, caller: &Caller, id: LinkId) -> Result<LinkView> {
        caller.require(Scope::LinksRead)?;
        self.show(self.stored_link(&caller.workspace, id).await?).await
    }

    pub(crate) async fn stored_link(&self, workspace: &Workspace, id: LinkId) -> Result<Link> {
        let link = self.links().find_one(workspace.own(id)).await?.filter(|link| !link.is_gone());
        Ok(link.ok_or_else(|| Reason::not_found("link"))?)
    }

    /// The hidden links of QR codes are in no list.
    pub async fn list_links(&self, caller: &Caller, query: &LinkFilter) -> Result<Page<LinkView>> {
        caller.require(Scope::LinksRead)?;
        let page = PageRequest::parse(query.cursor.as_deref(), query.limit.as_deref())?;
        let trashed = text::flag(query.trashed.as_deref()).on("trashed")?;
        let deleted_at = doc! { "$type": if trashed { "date" } else { "null" } };
        let mut filter = doc! { "workspaceId": &caller.workspace.id, "backs": null, "deletedAt": deleted_at };
        let narrowed = [
            ("tagIds", id_in::<TagId>(&query.tag_id, "tagId")?),
            ("variants.campaignId", id_in::<CampaignId>(&query.campaign_id, "campaignId")?),
            ("domainId", id_in::<DomainId>(&query.domain_id, "domainId")?),
        ];
        filter.extend(narrowed.into_iter().filter_map(|(field, id)| Some((field.to_owned(), id?))));
        let mut page = caller.request.newest_first(&self.links(), filter, page, |link| link.id).await?;
        self.drop_stray_tags(&mut page.data).await?;
        Ok(page.map(|link| self.view(link)))
    }

    pub(crate) async fn show(&self, mut link: Link) -> Result<LinkView> {
        self.drop_stray_tags(slice::from_mut(&mut link)).await?;
        Ok(self.view(link))
    }

    pub(super) fn view(&self, link: Link) -> LinkView {
        let short_url = self.short_url(&link);
        LinkView {
            facts: link.facts(&self.default_host),
            risk: link.highest_risk(),
            blocked_by: link.blocked_by(),
            aliases: link.keys.into_iter().filter(|key| *key != link.key).collect(),
            tags: link.tag_ids,
            variants: link.variants.into_iter().map(|variant| variant.view(&short_url)).collect(),
            short_url,
            has_password: link.password_hash.is_some(),
            qr_code_ids: link.qr_code_ids,
            backs: link.backs,
            owner_id: link.owner_id,
            created_at: link.id.created_at(),
            updated_at: link.updated_at,
        }
    }
}
