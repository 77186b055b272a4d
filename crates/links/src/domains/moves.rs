//! Moving links between hosts. A link takes all its keys along, so it can move only where each of them is free.

use bson::doc;
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{DomainId, LinkId, OnField, Reason, Scope, text};
use carteiro_net::hostname;
use carteiro_store::{Result, Transaction};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{DomainRecord, check_add_on, not_found, not_removed, removal};
use crate::{LinkView, Links, cache::domain_entry, detaching::Deleted, drafts::Draft, link::Link};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    /// A domain's id or its hostname.
    #[serde(alias = "domainId", alias = "hostname")]
    domain: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Recovered {
    moved: usize,
    /// The links that stayed, since one of their keys is taken on the default host.
    conflicts: Vec<LinkId>,
}

impl Link {
    /// With no domain, to the default host.
    pub(crate) fn move_to(&mut self, domain: Option<&DomainRecord>) {
        (self.domain_id, self.hostname) = domain.map(|domain| (domain.id, domain.hostname.clone())).unzip();
    }
}

impl Links {
    /// The domain that a link may be put on, by its id or hostname, or `None` for the default host.
    pub(crate) async fn host_for(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        typed: Option<&str>,
    ) -> Result<Option<DomainRecord>> {
        let Some(typed) = text::given(typed) else { return Ok(None) };
        let named = match (typed.parse::<DomainId>(), hostname(typed)) {
            (Ok(id), _) => workspace.own(id),
            (_, Some(name)) if name == *self.default_host => return Ok(None),
            (_, name) => {
                doc! { "hostname": name.ok_or(Reason::BadHostname).on("domain")?, "workspaceId": &workspace.id }
            }
        };
        // Written and not just read, so that a removal or a failed check cannot commit alongside.
        let domains = self.domains();
        let used = domains.find_one_and_update(not_removed(named), doc! { "$inc": { "uses": 1_i64 } });
        let domain = used.session(transaction.session()).await?.ok_or_else(not_found).on("domain")?;
        check_add_on(&self.accounts.workspace_in(transaction, &workspace.id).await?)?;
        if domain.is_ready() { Ok(Some(domain)) } else { Err(Reason::DomainNotReady.on("domain").into()) }
    }

    pub async fn assign_domain(&self, caller: &Caller, id: LinkId, assignment: &Assignment) -> Result<LinkView> {
        caller.require(Scope::LinksWrite)?;
        let domain = text::given(assignment.domain.as_deref()).ok_or(Reason::Required).on("domain")?;
        self.show(self.move_link(&caller.workspace, id, Some(domain)).await?).await
    }

    pub async fn unassign_domain(&self, caller: &Caller, id: LinkId) -> Result<()> {
        caller.require(Scope::LinksWrite)?;
        self.move_link(&caller.workspace, id, None).await.map(drop)
    }

    async fn move_link(&self, workspace: &Workspace, id: LinkId, to: Option<&str>) -> Result<Link> {
        let shift = |mut transaction: Transaction| async move {
            let mut link = self.draft(&mut transaction, workspace, id).await?;
            link.check_not_hidden()?;
            if to.is_some() {
                link.check_not_trashed()?;
            }
            let left = link.domain_id;
            link.move_to(self.host_for(&mut transaction, workspace, to).await?.as_ref());
            if link.domain_id != left {
                let taken = self.taken_keys(&mut transaction, link.domain_id, &link.keys).await?;
                if let Some(key) = link.keys.iter().find(|key| taken.contains(*key)) {
                    let hostname = link.hostname.as_deref().unwrap_or(&self.default_host).into();
                    return Err(Reason::KeyTaken { key: key.clone(), hostname }.into());
                }
            }
            self.save_one(&mut transaction, workspace, link).await
        };
        self.change(shift).await
    }

    /// Brings a domain's links back to the default host. It works on a removed domain too, for those that had to stay.
    pub async fn recover_links(&self, caller: &Caller, id: DomainId) -> Result<Recovered> {
        caller.require(Scope::LinksWrite)?;
        let workspace = &caller.workspace;
        let recover = |mut transaction: Transaction| async move {
            self.domains().find_one(workspace.own(id)).session(transaction.session()).await?.ok_or_else(not_found)?;
            let links = self.drafts(&mut transaction, workspace, doc! { "domainId": id }).await?;
            self.bring_back(&mut transaction, workspace, links).await
        };
        self.change(recover).await
    }

    pub async fn remove_domain(&self, caller: &Caller, id: DomainId) -> Result<()> {
        caller.require(Scope::LinksWrite)?;
        let workspace = &caller.workspace;
        let remove = |mut transaction: Transaction| async move {
            let domains = self.domains();
            let removed = domains.find_one_and_update(not_removed(workspace.own(id)), removal(id));
            let removed = removed.session(transaction.session()).await?.ok_or_else(not_found)?;
            self.invalidate(&mut transaction, workspace, vec![domain_entry(&removed.hostname)]).await?;
            self.detach(&mut transaction, workspace, Deleted::Domain(id)).await
        };
        self.change(remove).await
    }

    /// Moves to the default host those of `links` whose keys are all free there.
    pub(crate) async fn bring_back(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        links: Vec<Draft>,
    ) -> Result<Recovered> {
        let keys: Vec<_> = links.iter().flat_map(|link| &link.keys).collect();
        let taken = self.taken_keys(transaction, None, keys).await?;
        let (stuck, mut free): (Vec<_>, Vec<_>) =
            links.into_iter().partition(|link| link.keys.iter().any(|key| taken.contains(key)));
        free.iter_mut().for_each(|link| link.move_to(None));
        self.save(transaction, workspace, &mut free).await?;
        Ok(Recovered { moved: free.len(), conflicts: stuck.iter().map(|link| link.id).collect() })
    }
}
