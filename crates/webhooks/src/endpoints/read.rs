use std::collections::BTreeMap;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{Endpoint, EndpointId, OnField, Page, PageRequest, PreviousPage, Secret, text};
use carteiro_net::EndpointUrl;
use carteiro_store::{Result, Transaction};

use super::{EndpointRecord, not_found, owned_by, records, search::Search};
use crate::Webhooks;

impl Webhooks {
    pub async fn endpoint(&self, caller: &Caller, id: EndpointId) -> Result<Endpoint> {
        caller.may_read_webhooks()?;
        Ok(self.owned_endpoint(caller, id).await?.view())
    }

    pub async fn endpoint_with_uid(&self, caller: &Caller, uid: &str) -> Result<Endpoint> {
        caller.may_read_webhooks()?;
        let mut filter = owned_by(caller);
        filter.insert("uid", uid);
        Ok(records(&self.store).find_one(filter).await?.ok_or_else(not_found)?.view())
    }

    /// Oldest first.
    pub async fn all_endpoints(&self, caller: &Caller) -> Result<Vec<Endpoint>> {
        Ok(self.oldest_first(caller, None).await?.into_iter().map(EndpointRecord::view).collect())
    }

    /// Its custom headers. They have their values only if the profile allows that, and the caller may read secrets.
    pub async fn custom_headers(&self, caller: &Caller, id: EndpointId) -> Result<BTreeMap<String, Option<Secret>>> {
        caller.may_read_webhooks()?;
        let endpoint = self.owned_endpoint(caller, id).await?;
        Ok(match caller.workspace.profile.headers_readable && caller.may_read_secrets().is_ok() {
            true => {
                endpoint.decrypt_headers(self.store.vault())?.into_iter().map(|(name, it)| (name, Some(it))).collect()
            }
            false => endpoint.header_names.into_iter().map(|name| (name, None)).collect(),
        })
    }

    /// Whether the workspace has an endpoint at this URL, in any spelling of it.
    pub async fn is_registered(&self, transaction: &mut Transaction, caller: &Caller, url: &str) -> Result<bool> {
        caller.may_read_webhooks()?;
        let Some(url) = EndpointUrl::inspect(url) else { return Ok(false) };
        let mut filter = owned_by(caller);
        filter.insert("url", url.as_str());
        Ok(records(&self.store).find_one(filter).session(transaction.session()).await?.is_some())
    }

    /// `search` matches part of a name or URL, literally, but in any letter case and with or without accents.
    pub async fn endpoints(
        &self,
        caller: &Caller,
        search: Option<&str>,
        page: PageRequest<EndpointId>,
    ) -> Result<Page<Endpoint>> {
        let found = self.oldest_first(caller, search).await?.into_iter().rev();
        let older = found.filter(|record| page.before.is_none_or(|cursor| record.id < cursor));
        Ok(page.page(older.collect(), |record| record.id).map(EndpointRecord::view))
    }

    pub async fn endpoints_before(
        &self,
        caller: &Caller,
        search: Option<&str>,
        page: PageRequest<EndpointId>,
    ) -> Result<Option<PreviousPage>> {
        let Some(cursor) = page.before else { return Ok(None) };
        let ids = self.oldest_first(caller, search).await?.into_iter().map(|record| record.id);
        Ok(page.previous(ids.filter(|id| *id >= cursor)))
    }

    /// A workspace has so few endpoints that they are searched here. MongoDB could not undo a URL's escapes.
    async fn oldest_first(&self, caller: &Caller, search: Option<&str>) -> Result<Vec<EndpointRecord>> {
        caller.may_read_webhooks()?;
        let search = text::given(search).map(Search::parse).transpose().on("search")?;
        let mut found = caller.request.all(records(&self.store).find(owned_by(caller)).sort(doc! { "_id": 1 })).await?;
        found.retain(|record| search.as_ref().is_none_or(|search| search.matches(record)));
        Ok(found)
    }
}
