use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{Endpoint, EndpointId, OnField, Page, PageRequest, limits, text};
use carteiro_net::EndpointUrl;
use carteiro_store::{Result, Transaction};

use super::{EndpointRecord, owned_by, records};
use crate::Webhooks;

impl Webhooks {
    pub async fn endpoint(&self, caller: &Caller, id: EndpointId) -> Result<Endpoint> {
        caller.may_read_webhooks()?;
        Ok(self.owned_endpoint(caller, id).await?.view())
    }

    /// Whether the workspace has an endpoint at this URL, in any spelling of it.
    pub async fn is_registered(&self, transaction: &mut Transaction, caller: &Caller, url: &str) -> Result<bool> {
        caller.may_read_webhooks()?;
        let Ok(url) = EndpointUrl::parse(url) else { return Ok(false) };
        let mut filter = owned_by(caller);
        filter.insert("url", url.as_str());
        Ok(records(&self.store).find_one(filter).session(transaction.session()).await?.is_some())
    }

    /// `search` matches part of a name or URL, literally and in any letter case.
    pub async fn endpoints(
        &self,
        caller: &Caller,
        search: Option<&str>,
        page: PageRequest<EndpointId>,
    ) -> Result<Page<Endpoint>> {
        caller.may_read_webhooks()?;
        let mut filter = owned_by(caller);
        if let Some(search) = text::given(search) {
            let literal = regex_syntax::escape(text::line(search, limits::SEARCH_LENGTH).on("search")?);
            let contains = doc! { "$regex": literal, "$options": "i" };
            filter.insert("$or", vec![doc! { "name": &contains }, doc! { "url": &contains }]);
        }
        Ok(caller
            .request
            .newest_first(&records(&self.store), filter, page, |record| record.id)
            .await?
            .map(EndpointRecord::view))
    }
}
