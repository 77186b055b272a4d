use std::collections::{HashMap, HashSet};

use carteiro_accounts::Workspace;
use carteiro_model::{
    DomainId, MemberId, OnField, Reason, Refusal, TagId, limits,
    text::{self, Email},
};
use carteiro_store::{Error, Result, Transaction};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{List, RowError};
use crate::{
    Links,
    campaigns::{Directory, VariantInput, Wanted},
    domains::DomainRecord,
    drafts::Draft,
    link::{Destination, parse_key, random_key},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkRow {
    url: Option<String>,
    pub(super) key: Option<String>,
    domain: Option<String>,
    title: Option<String>,
    /// Ids or names.
    tags: Option<Vec<String>>,
    variants: Option<Vec<VariantInput>>,
    /// The address of the member whose personal link it was.
    owner: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Checked {
    destination: Destination,
    key: String,
    domain: Option<String>,
    title: Option<String>,
    tag_ids: Vec<TagId>,
    tag_names: Vec<String>,
    variants: Vec<Wanted>,
    owner: Option<Email>,
}

impl LinkRow {
    pub(super) fn check(self) -> Result<Checked, Refusal> {
        let (tags, mut tag_ids, mut tag_names) = (self.tags.unwrap_or_default(), Vec::new(), Vec::new());
        if tags.len() > limits::LINK_TAGS {
            return Err(Reason::TooMany { max: limits::LINK_TAGS }.on("tags"));
        }
        for tag in tags {
            match tag.parse() {
                Ok(id) => tag_ids.push(id),
                Err(_) => tag_names.push(text::name(Some(&tag)).on("tags")?),
            }
        }
        Ok(Checked {
            destination: Destination::parse(self.url.as_deref()).on("url")?,
            key: text::given(self.key.as_deref()).map_or_else(|| Ok(random_key()), parse_key).on("key")?,
            domain: text::optional_name(self.domain.as_deref()).on("domain")?,
            title: text::optional_name(self.title.as_deref()).on("title")?,
            tag_ids,
            tag_names,
            variants: Wanted::list(&self.variants.unwrap_or_default(), "variants")?,
            owner: text::given(self.owner.as_deref()).map(|owner| Email::parse(Some(owner))).transpose().on("owner")?,
        })
    }
}

/// What the rows of one page name, as the workspace has it. Each kind is read once for the whole page.
struct Known {
    hosts: HashMap<Option<String>, Result<Option<DomainRecord>, Refusal>>,
    /// By host.
    taken: HashSet<(Option<DomainId>, String)>,
    tags: HashSet<TagId>,
    campaigns: Directory,
    owners: HashMap<Email, MemberId>,
}

impl Links {
    /// Returns the errors of the rows that it left out.
    pub(super) async fn import_links(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        rows: Vec<(u32, Checked)>,
    ) -> Result<Vec<RowError>> {
        let mut known = self.look_up(transaction, workspace, &rows).await?;
        let (mut drafts, mut accepted, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for (number, row) in rows {
            match self.draft_of(workspace, &row, &mut known) {
                Ok(draft) => {
                    drafts.push(draft);
                    accepted.push(row);
                }
                Err(refusal) => errors.push(RowError::new(List::Links, number, refusal)),
            }
        }

        // Only now, so that a row which was refused leaves no tag or campaign behind.
        let names: Vec<_> = accepted.iter().flat_map(|row| &row.tag_names).collect();
        let tags = self.tags_named(transaction, workspace, names).await?;
        let variants: Vec<_> = accepted.iter().flat_map(|row| row.variants.clone()).collect();
        self.add_campaigns(transaction, workspace, &mut known.campaigns, &variants).await?;
        for (draft, row) in drafts.iter_mut().zip(&accepted) {
            draft
                .tag_ids
                .extend(row.tag_names.iter().filter_map(|name| tags.get(&name.to_lowercase())).chain(&row.tag_ids));
            draft.tag_ids.sort();
            draft.tag_ids.dedup();
            draft.set_variants(&row.variants, &known.campaigns);
        }
        self.save(transaction, workspace, &mut drafts).await?;
        Ok(errors)
    }

    fn draft_of(&self, workspace: &Workspace, row: &Checked, known: &mut Known) -> Result<Draft, Refusal> {
        let mut draft = Draft::new(self.new_link(&workspace.id, row.key.clone(), &row.destination));
        draft.title.clone_from(&row.title);
        draft.move_to(known.hosts[&row.domain].as_ref().map_err(Clone::clone)?.as_ref());
        let owner =
            row.owner.as_ref().map(|email| known.owners.get(email).copied().ok_or_else(|| Reason::not_found("member")));
        draft.owner_id = owner.transpose().on("owner")?;
        known.campaigns.check(&row.variants)?;
        if !row.tag_ids.iter().all(|id| known.tags.contains(id)) {
            return Err(Reason::not_found("tag").on("tags"));
        }
        if known.taken.insert((draft.domain_id, row.key.clone())) { Ok(draft) } else { Err(Reason::Taken.on("key")) }
    }

    async fn look_up(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        rows: &[(u32, Checked)],
    ) -> Result<Known> {
        let (mut keys, mut tags, mut variants, mut owners) =
            (HashMap::<_, Vec<_>>::new(), Vec::new(), Vec::new(), Vec::new());
        for (_, row) in rows {
            keys.entry(&row.domain).or_default().push(&row.key);
            tags.extend(&row.tag_ids);
            variants.extend_from_slice(&row.variants);
            owners.extend(row.owner.as_ref());
        }
        let (mut hosts, mut taken) = (HashMap::new(), HashSet::new());
        for (typed, keys) in keys {
            let host = match self.host_for(transaction, workspace, typed.as_deref()).await {
                Err(Error::Refused(refusal)) => Err(refusal),
                outcome => Ok(outcome?),
            };
            if let Ok(domain) = &host {
                let domain = domain.as_ref().map(|domain| domain.id);
                taken.extend(self.taken_keys(transaction, domain, keys).await?.into_iter().map(|key| (domain, key)));
            }
            hosts.insert(typed.clone(), host);
        }
        Ok(Known {
            hosts,
            taken,
            tags: self.own_tags(transaction, workspace, &tags).await?.into_iter().collect(),
            campaigns: self.directory(transaction, workspace, &variants).await?,
            owners: self
                .accounts
                .members_among(&workspace.id, &owners)
                .await?
                .into_iter()
                .map(|member| (member.email, member.id))
                .collect(),
        })
    }
}
