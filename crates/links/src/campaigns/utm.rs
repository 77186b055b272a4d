//! A link's UTM variants, which are replaced as a whole.

use std::collections::{BTreeSet, HashMap};

use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{CampaignId, LinkId, OnField, Reason, Refusal, Scope, limits, text};
use carteiro_store::{Result, Transaction};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{LOCK, Variant, VariantNumber, not_found};
use crate::{LinkView, Links, link::Link};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct VariantInput {
    campaign_id: Option<String>,
    campaign: Option<String>,
    source: Option<String>,
    medium: Option<String>,
    term: Option<String>,
    content: Option<String>,
    /// That of one of the link's variants, which this one then keeps whatever its parameters are.
    short_url: Option<String>,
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
    short_url: Option<String>,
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
        let short_url = text::given(input.short_url.as_deref()).map(|url| text::line(url, limits::URL_LENGTH));
        Ok(Self {
            id,
            title,
            short_url: short_url.transpose().on("shortUrl")?.map(str::to_owned),
            parameters: [source, medium, line(&input.term, "term")?, line(&input.content, "content")?],
        })
    }

    fn describes(&self, link: &Link, variant: &Variant) -> bool {
        let Variant { campaign_id, campaign, source, medium, term, content, .. } = variant;
        self.id.is_none_or(|id| id == *campaign_id)
            && self.title.as_ref().is_none_or(|title| title == campaign)
            && self.parameters.each_ref() == [source, medium, term, content]
            && (self.short_url.is_none() || self.has_address_of(link, variant))
    }

    /// Whether its `short_url` is that of `variant`, under any key that the link has had.
    fn has_address_of(&self, link: &Link, variant: &Variant) -> bool {
        let ending = |key| variant.number.appended_to(&format!("/{key}"));
        self.short_url.as_ref().is_some_and(|url| link.keys.iter().any(|key| url.ends_with(&ending(key))))
    }
}

impl Link {
    /// Replaces the variants with those that `wanted` names. Each takes the number of the earlier one that it stands
    /// for, so that an address which is in print goes on working, and the others get new numbers.
    pub(crate) fn set_variants(&mut self, wanted: &[Wanted], campaigns: &Directory) {
        let mut variants: Vec<_> = wanted.iter().filter_map(|it| Some((it, campaigns.variant(it)?, None))).collect();
        let mut unmatched: Vec<_> = self.variants.iter().collect();
        // The closest matches come first, so that a changed copy of a variant does not take the original's address.
        for (by_address, by_parameters) in [(true, true), (true, false), (false, true)] {
            for (wanted, variant, number) in variants.iter_mut().filter(|(.., number)| number.is_none()) {
                let stands_for = |earlier: &&Variant| {
                    (!by_address || wanted.has_address_of(self, earlier))
                        && (!by_parameters || variant.has_parameters_of(earlier))
                };
                *number = unmatched.iter().position(stands_for).map(|index| unmatched.remove(index).number);
            }
        }
        let mut taken: Vec<_> = self.variants.iter().map(|earlier| earlier.number).collect();
        let numbered = |(_, variant, number): (_, Variant, Option<_>)| Variant {
            number: number.unwrap_or_else(|| VariantNumber::take_new(&mut taken)),
            ..variant
        };
        self.variants = variants.into_iter().map(numbered).collect();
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

    /// It has no number yet.
    fn variant(&self, wanted: &Wanted) -> Option<Variant> {
        let campaign_id = wanted.id.or_else(|| self.ids.get(wanted.title.as_ref()?).copied())?;
        let campaign = self.titles.get(&campaign_id)?.clone();
        let [source, medium, term, content] = wanted.parameters.clone();
        Some(Variant { number: VariantNumber::default(), campaign_id, campaign, source, medium, term, content })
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
                    && wanted.iter().zip(&link.variants).all(|(one, it)| one.describes(&link, it))
            };
            if !is_current(expected) {
                return Err(Reason::Stale.on("expected").into());
            }
            if !is_current(wanted) {
                let mut directory = self.directory(&mut transaction, workspace, wanted).await?;
                directory.check(wanted)?;
                self.add_campaigns(&mut transaction, workspace, &mut directory, wanted).await?;
                link.set_variants(wanted, &directory);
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
