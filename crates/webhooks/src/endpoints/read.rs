use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{Endpoint, EndpointId, OnField, Page, PageRequest, limits, text};
use carteiro_store::{Result, all};

use super::{EndpointRecord, owned_by, records};
use crate::Webhooks;

impl Webhooks {
    pub async fn endpoint(&self, caller: &Caller, id: EndpointId) -> Result<Endpoint> {
        caller.may_read_webhooks()?;
        Ok(self.owned_endpoint(caller, id).await?.view())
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
        filter.insert("_id", doc! { "$lt": page.before.unwrap_or(EndpointId::MAX) });
        if let Some(search) = text::given(search) {
            let literal = regex_syntax::escape(text::line(search, limits::SEARCH_LENGTH).on("search")?);
            let contains = doc! { "$regex": literal, "$options": "i" };
            filter.insert("$or", vec![doc! { "name": &contains }, doc! { "url": &contains }]);
        }
        let found = all(records(&self.store).find(filter).sort(doc! { "_id": -1 }).limit(page.probe())).await?;
        Ok(page.page(found.into_iter().map(EndpointRecord::view).collect(), |endpoint| endpoint.id))
    }
}
