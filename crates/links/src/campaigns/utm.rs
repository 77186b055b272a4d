//! A link's UTM variants, which are replaced as a whole.

use std::collections::{BTreeSet, HashMap};

use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{CampaignId, LinkId, OnField, Reason, Refusal, Scope, limits, text};
use carteiro_store::{Result, Transaction};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{LOCK, not_found};
use crate::{LinkView, Links};

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Variant {
    pub campaign_id: CampaignId,
    /// Its campaign's title.
    pub campaign: String,
    source: Option<String>,
    medium: Option<String>,
    term: Option<String>,
    content: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct VariantInput {
    campaign_id: Option<String>,
    campaign: Option<String>,
    source: Option<String>,
    medium: Option<String>,
    term: Option<String>,
    content: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UtmInput {
    variants: Option<Vec<VariantInput>>,
    /// The variants as the sender last read them.
    expected: Option<Vec<VariantInput>>,
}

/// A variant that has been checked, but whose campaign is still to be found. An id wins over a title.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Wanted {
    id: Option<CampaignId>,
    title: Option<String>,
    /// Source, medium, term and content.
    parameters: [Option<String>; 4],
}

impl Wanted {
    pub fn list(inputs: &[VariantInput], field: &str) -> Result<Vec<Self>, Refusal> {
        if inputs.len() > limits::LINK_VARIANTS {
            return Err(Reason::TooMany { max: limits::LINK_VARIANTS }.on(field));
        }
        let parse = |(index, input)| Self::parse(input).map_err(|refusal| refusal.within(&format!("{field}[{index}]")));
        inputs.iter().enumerate().map(parse).collect()
    }

    fn parse(input: &VariantInput) -> Result<Self, Refusal> {
        let line = |typed: &Option<String>, field| text::optional_name(typed.as_deref()).on(field);
        let id = text::given(input.campaign_id.as_deref()).map(str::parse).transpose().on("campaignId")?;
        let title = line(&input.campaign, "campaign")?;
        if id.is_none() && title.is_none() {
            return Err(Reason::Required.on("campaign"));
        }
        let (source, medium) = (line(&input.source, "source")?, line(&input.medium, "medium")?);
        Ok(Self {
            id,
            title,
            parameters: [source, medium, line(&input.term, "term")?, line(&input.content, "content")?],
        })
    }

    fn describes(&self, Variant { campaign_id, campaign, source, medium, term, content }: &Variant) -> bool {
        self.id.is_none_or(|id| id == *campaign_id)
            && self.title.as_ref().is_none_or(|title| title == campaign)
            && self.parameters.each_ref() == [source, medium, term, content]
    }
}

/// The workspace's campaigns that some variants name.
pub(crate) struct Directory {
    titles: HashMap<CampaignId, String>,
    /// Of several with one title, the oldest.
    ids: HashMap<String, CampaignId>,
}

impl Directory {
    /// Fails only for an id, since a title that has no campaign is given one.
    pub fn check(&self, wanted: &[Wanted]) -> Result<(), Refusal> {
        match wanted.iter().position(|wanted| wanted.id.is_some_and(|id| !self.titles.contains_key(&id))) {
            Some(index) => Err(not_found().on(format!("variants[{index}].campaignId"))),
            None => Ok(()),
        }
    }

    pub fn variants(&self, wanted: &[Wanted]) -> Vec<Variant> {
        let variant = |wanted: &Wanted| {
            let campaign_id = wanted.id.or_else(|| self.ids.get(wanted.title.as_ref()?).copied())?;
            let [source, medium, term, content] = wanted.parameters.clone();
            Some(Variant {
                campaign_id,
                campaign: self.titles.get(&campaign_id)?.clone(),
                source,
                medium,
                term,
                content,
            })
        };
        wanted.iter().filter_map(variant).collect()
    }
}

impl Links {
    pub async fn replace_variants(&self, caller: &Caller, id: LinkId, input: &UtmInput) -> Result<LinkView> {
        caller.require(Scope::LinksWrite)?;
        let list =
            |inputs: &Option<Vec<_>>, field| Wanted::list(inputs.as_deref().ok_or(Reason::Required).on(field)?, field);
        let (workspace, wanted, expected) =
            (&caller.workspace, &list(&input.variants, "variants")?, &list(&input.expected, "expected")?);
        let replace = |mut transaction: Transaction| async move {
            let mut link = self.draft(&mut transaction, workspace, id).await?;
            link.check_not_hidden()?;
            let is_current = |wanted: &[Wanted]| {
                wanted.len() == link.variants.len()
                    && wanted.iter().zip(&link.variants).all(|(one, it)| one.describes(it))
            };
            if !is_current(expected) {
                return Err(Reason::Stale.on("expected").into());
            }
            if !is_current(wanted) {
                let mut directory = self.directory(&mut transaction, workspace, wanted).await?;
                directory.check(wanted)?;
                self.add_campaigns(&mut transaction, workspace, &mut directory, wanted).await?;
                link.variants = directory.variants(wanted);
            }
            self.save_one(&mut transaction, workspace, link).await
        };
        self.show(self.change(replace).await?).await
    }

    pub(crate) async fn directory(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        wanted: &[Wanted],
    ) -> Result<Directory> {
        let mut directory = Directory { titles: HashMap::new(), ids: HashMap::new() };
        if wanted.is_empty() {
            return Ok(directory);
        }
        transaction.lock(&workspace.id, LOCK).await?;
        let ids: Vec<_> = wanted.iter().filter_map(|wanted| wanted.id).collect();
        let titles: Vec<_> = wanted.iter().filter_map(|wanted| wanted.title.as_ref()).collect();
        let named =
            doc! { "workspaceId": &workspace.id, "$or": [{ "_id": { "$in": ids } }, { "title": { "$in": titles } }] };
        for campaign in transaction.all(self.campaigns().find(named)).await? {
            let oldest = directory.ids.entry(campaign.title.clone()).or_insert(campaign.id);
            *oldest = campaign.id.min(*oldest);
            directory.titles.insert(campaign.id, campaign.title);
        }
        Ok(directory)
    }

    /// Makes a campaign for each title that is named with no id and has none.
    pub(crate) async fn add_campaigns(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        directory: &mut Directory,
        wanted: &[Wanted],
    ) -> Result<()> {
        let titles = wanted.iter().filter(|wanted| wanted.id.is_none()).filter_map(|wanted| wanted.title.as_ref());
        let missing: BTreeSet<_> = titles.filter(|title| !directory.ids.contains_key(*title)).collect();
        let new: Vec<_> = missing.into_iter().map(|title| self.new_campaign(workspace, title)).collect();
        if !new.is_empty() {
            self.campaigns().insert_many(&new).session(transaction.session()).await?;
        }
        for campaign in new {
            directory.ids.insert(campaign.title.clone(), campaign.id);
            directory.titles.insert(campaign.id, campaign.title);
        }
        Ok(())
    }
}
