//! Checks the fields that say which events an endpoint gets, in what shape and in what order, and its owner's notes.

use carteiro_model::{EndpointInput, JsonText, Ordering, Reason, Refusal, Refusals, channels, metadata, text};
use carteiro_outbox::routing::StoredFilter;
use carteiro_payload::{Filter, Template};

use super::EndpointRecord;
use crate::templates;

/// Copies those that `input` has into `record`, or adds to `refusals`.
pub(super) fn apply(input: &EndpointInput, record: &mut EndpointRecord, refusals: &mut Refusals) {
    if let Some(names) = &input.channels {
        let checked = channels::check(names.as_deref().unwrap_or_default());
        record.channels = refusals.check("channels", checked).unwrap_or_default();
    }
    if let Some(typed) = &input.filter {
        record.filter =
            filter(typed.as_ref().map(JsonText::as_str)).map_err(|refusal| refusals.0.push(refusal)).ok().flatten();
    }
    if let Some(typed) = &input.template {
        let template = refusals.check("template", template(typed.as_deref())).flatten();
        record.template_summary = template.as_ref().map(|template| templates::summary(record.id, template));
        record.template = template.map(|template| template.as_str().into());
    }
    if let Some(name) = &input.ordering {
        record.ordering = name.as_ref().and_then(|name| refusals.check("ordering", name.parse())).unwrap_or_default();
        record.was_ordered |= record.ordering != Ordering::None;
    }
    if let Some(given) = &input.metadata {
        record.metadata = refusals.check("metadata", metadata::to_stored(given.as_ref())).flatten();
    }
    if let Some(uid) = &input.uid {
        record.uid = uid.as_deref().and_then(|uid| refusals.check("uid", text::uid(uid)));
    }
}

/// `None` for a blank one, or one that every event would match.
pub(crate) fn filter(typed: Option<&str>) -> Result<Option<StoredFilter>, Refusal> {
    Ok(text::given(typed).map(Filter::parse).transpose()?.filter(|filter| filter.as_str() != "{}").map(Into::into))
}

/// `None` for a blank one.
pub(crate) fn template(typed: Option<&str>) -> Result<Option<Template>, Reason> {
    text::given(typed).map(Template::parse).transpose()
}
