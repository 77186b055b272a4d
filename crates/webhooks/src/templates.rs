//! Every text that an endpoint's template has had. A delivery names the one that it was made under, and its body is
//! rendered from that and from the event whenever it is needed. So each attempt sends the same bytes, the log can show
//! them, and erasing the event erases them.

use std::sync::Arc;

use bson::doc;
use carteiro_model::{
    EndpointId, EventId, TemplateId,
    profile::{BodyPart, Profile},
};
use carteiro_outbox::TemplateSummary;
use carteiro_payload::{Json, Template, Values};
use carteiro_store::{Error, Result, Store, Table};
use mongodb::{ClientSession, Collection};
use quick_cache::{Weighter, sync::Cache};
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{endpoints::EndpointRecord, events::Envelope};

const TEMPLATES: &str = "templates";
const CACHE_BYTES: u64 = 4 * 1024 * 1024;

pub(crate) fn table() -> Table {
    Table::new(TEMPLATES).index(doc! { "endpointId": 1 })
}

#[derive(Deserialize)]
struct Row {
    text: String,
}

fn rows(store: &Store) -> Collection<Row> {
    store.collection(TEMPLATES)
}

pub(crate) fn summary(endpoint: EndpointId, template: &Template) -> TemplateSummary {
    let digest = Sha256::new().chain_update(endpoint.to_bytes()).chain_update(template.as_str()).finalize();
    TemplateSummary {
        id: TemplateId::from_bytes(std::array::from_fn(|at| digest[at])),
        size: template.as_str().len() as u32,
        uses_of_data: template.uses_of_data() as u32,
    }
}

/// About how much memory to reserve for a delivery of an event whose own body has `size` bytes.
pub(crate) fn rendered_size(template: TemplateSummary, size: u32, profile: &Profile) -> u32 {
    let estimate = template.uses_of_data.saturating_mul(size).saturating_add(template.size);
    estimate.min(profile.max_payload as u32).max(size)
}

/// Stores the endpoint's template, if it has one. That must come before the endpoint's own write, and is safe to repeat.
pub(crate) async fn store(store: &Store, session: &mut ClientSession, endpoint: &EndpointRecord) -> Result<()> {
    if let Some((summary, text)) = endpoint.template_summary.zip(endpoint.template.as_ref()) {
        let row = doc! { "$setOnInsert": { "endpointId": endpoint.id, "text": text } };
        rows(store).update_one(doc! { "_id": summary.id }, row).upsert(true).session(session).await?;
    }
    Ok(())
}

pub(crate) async fn remove_all(store: &Store, endpoint: EndpointId) -> Result<()> {
    rows(store).delete_many(doc! { "endpointId": endpoint }).await?;
    Ok(())
}

/// The body that `template` makes of a stored event's. `None` if that would be over `max` bytes.
pub(crate) fn render(
    template: &Template,
    (event, event_type): (EventId, &str),
    (body, profile): (&[u8], &Profile),
    max: usize,
) -> Option<String> {
    let (envelope, no_data) = (Envelope::new(body, profile), Json::new("null"));
    let quoted = |text: String| Value::from(text).to_string();
    // An event from another program's row of the outbox is older than its id.
    let time =
        envelope.part(BodyPart::Time).map_or_else(|| quoted(event.created_at().to_string()), |it| it.text().into());
    let values = Values {
        event_type: &quoted(event_type.into()),
        id: &quoted(profile.show_event_id(event)),
        timestamp: &time,
        data: envelope.data().unwrap_or(&no_data),
    };
    template.render(&values, max)
}

#[derive(Clone)]
struct BySize;

impl Weighter<TemplateId, Arc<Template>> for BySize {
    fn weight(&self, _: &TemplateId, template: &Arc<Template>) -> u64 {
        (template.as_str().len() + 128 * (template.uses_of_data() + 1)) as u64
    }
}

/// A cache of them. A template never changes, so none is ever out of date.
pub(crate) struct Templates {
    store: Store,
    cache: Cache<TemplateId, Arc<Template>, BySize>,
}

impl Templates {
    pub fn new(store: Store) -> Self {
        Self { store, cache: Cache::with_weighter(64, CACHE_BYTES, BySize) }
    }

    pub async fn get(&self, id: TemplateId) -> Result<Arc<Template>> {
        if let Some(template) = self.cache.get(&id) {
            return Ok(template);
        }
        // Boxed, or every caller would carry the size of this rare query.
        let row = Box::pin(async { rows(&self.store).find_one(doc! { "_id": id }).await }).await?;
        let row = row.ok_or_else(|| Error::fault(format!("the template {id} was not found in the database")))?;
        let template = Arc::new(Template::parse(&row.text).map_err(Error::fault)?);
        self.cache.insert(id, template.clone());
        Ok(template)
    }
}
