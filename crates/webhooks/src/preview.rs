//! Shows what a filter and a template make of an event. Nothing is sent or stored.

use std::collections::HashMap;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{
    EndpointId, Environment, Event, JsonText, OnField, Preview, PreviewInput, Reason, Refusal, Refusals, SkipReason,
    channels,
    profile::{Profile, TEST_EVENT, UnknownTypes, check_type_name, wildcard_prefix},
    text,
};
use carteiro_outbox::routing::{Content, Selection, StoredFilter};
use carteiro_payload::Template;
use carteiro_store::{Error, Result};
use mongodb::options::Hint;
use serde_json::value::RawValue;

use crate::{
    Webhooks,
    endpoints::content,
    events::{self, Envelope, EventRow},
    templates,
};

/// How many of a workspace's newest events are looked through for those that a form would get.
const RECENT_LOOKED_AT: i64 = 200;
const RECENT_SHOWN: usize = 10;

/// The channels, filter and template to try. They need not be any endpoint's.
pub struct Draft {
    channels: Vec<String>,
    filter: Option<StoredFilter>,
    template: Option<Template>,
}

/// What a [`Draft`] makes of a workspace's newest events.
pub struct RecentPreview {
    /// Each with the reason why it would not be sent, if it would not.
    pub events: Vec<(Event, Option<SkipReason>)>,
    /// That of the first which would be sent, or else of the first, or else of an example.
    pub body: Result<String, Refusal>,
}

impl Draft {
    /// It leaves out each part that has a mistake, and adds that to `refusals`.
    pub fn check(names: &[String], filter: Option<&str>, template: Option<&str>, refusals: &mut Refusals) -> Self {
        Self {
            channels: refusals.check("channels", channels::check(names)).unwrap_or_default(),
            filter: content::filter(filter).map_err(|refusal| refusals.0.push(refusal)).ok().flatten(),
            template: refusals.check("template", content::template(template)).flatten(),
        }
    }

    fn why_not(&self, event: &EventRow, profile: &Profile) -> Option<SkipReason> {
        let (selection, envelope) =
            (Selection { channels: &self.channels, filter: self.filter.as_ref() }, Envelope::new(&event.body, profile));
        selection.why_not(Content { channels: &event.channels, data: envelope.data() })
    }

    fn body(&self, mut event: EventRow, profile: &Profile) -> Result<String> {
        let (own, max) = (event.take_text()?.ok_or(Reason::Erased)?, profile.max_payload);
        let Some(template) = &self.template else { return Ok(own) };
        let body = templates::render(template, (event.id, &event.event_type), (own.as_bytes(), profile), max);
        Ok(body.ok_or(Reason::BodyTooLarge { max }).on("template")?)
    }
}

impl Webhooks {
    pub async fn preview(&self, caller: &Caller, endpoint: EndpointId, input: &PreviewInput) -> Result<Preview> {
        caller.may_read_webhooks()?;
        let (endpoint, profile) = (self.owned_endpoint(caller, endpoint).await?, &caller.workspace.profile);
        let own_filter = endpoint.filter.as_ref().map(StoredFilter::as_str);
        let filter = input.filter.as_ref().map_or(own_filter, |given| given.as_ref().map(JsonText::as_str));
        let (template, mut refusals) = (input.template.as_ref().unwrap_or(&endpoint.template), Refusals::default());
        let draft = Draft::check(&[], filter, template.as_deref(), &mut refusals);
        refusals.first()?;
        let event = self.event_to_preview(caller, input, endpoint.environment).await?;
        Ok(Preview { matches: draft.why_not(&event, profile).is_none(), body: draft.body(event, profile)? })
    }

    /// For a form that is being filled in. It takes the events of `environment` that have one of the `subscribed` types,
    /// or any type if there are none.
    pub async fn preview_recent(
        &self,
        caller: &Caller,
        draft: &Draft,
        subscribed: &[String],
        environment: Environment,
    ) -> Result<RecentPreview> {
        caller.may_read_webhooks()?;
        let (events, profile) = (events::rows(&self.store), &caller.workspace.profile);
        let newest =
            events.find(doc! { "workspaceId": &caller.workspace.id }).hint(Hint::Keys(events::workspace_order()));
        let newest = newest.sort(doc! { "_id": -1 }).projection(doc! { "body": 0, "searchKeys": 0 });
        let mut recent = caller.request.all(newest.limit(RECENT_LOOKED_AT)).await?;
        recent.retain(|event| {
            let is_wanted = subscribed.is_empty() || profile.subscribes(subscribed, &event.event_type);
            is_wanted && event.environment == environment && event.was_published() && !event.erased
        });
        recent.truncate(RECENT_SHOWN);
        let these = doc! { "_id": { "$in": Vec::from_iter(recent.iter().map(|event| event.id)) } };
        let whole = caller.request.all(events.find(these).projection(doc! { "searchKeys": 0 })).await?;
        let mut whole: HashMap<_, _> = whole.into_iter().map(|event| (event.id, event)).collect();

        let why_not = |event: &EventRow| draft.why_not(whole.get(&event.id)?, profile);
        let reasons: Vec<_> = recent.iter().map(why_not).collect();
        let shown = recent.get(reasons.iter().position(Option::is_none).unwrap_or(0));
        let shown = match shown.and_then(|event| whole.remove(&event.id)) {
            Some(event) => event,
            None => {
                let name = subscribed.iter().map(String::as_str).find(|name| wildcard_prefix(name).is_none());
                // The endpoint may still have a type that has left the catalog.
                let (name, data) = match self.example_data(caller, name).await {
                    Err(Error::Refused(_)) => (None, self.example_data(caller, None).await?),
                    data => (name, data?),
                };
                self.made_up_event(caller, name.unwrap_or(TEST_EVENT), &data, environment, first_sequence(profile))
            }
        };
        let events = recent.into_iter().map(|event| event.view(profile)).zip(reasons).collect();
        Ok(RecentPreview { events, body: draft.body(shown, profile).map_err(Error::into_refusal) })
    }

    async fn event_to_preview(
        &self,
        caller: &Caller,
        input: &PreviewInput,
        environment: Environment,
    ) -> Result<EventRow> {
        let profile = &caller.workspace.profile;
        let data = match input.data.as_ref().map(JsonText::as_str) {
            Some(data) if !data.starts_with('{') => return Err(Reason::NotAnObject.on("data").into()),
            data => data.map(|data| RawValue::from_string(data.into())).transpose().map_err(Error::fault)?,
        };
        match (text::given(input.event_id.as_deref()), text::given(input.event_type.as_deref())) {
            (Some(id), None) => {
                let stored = self.find_owned_event(caller, id).await?;
                let stored = stored.ok_or_else(|| Reason::not_found("event").on("eventId"))?;
                let Some(data) = data else { return Ok(stored) };
                Ok(self.made_up_event(caller, &stored.event_type, &data, stored.environment, stored.sequence))
            }
            (None, Some(name)) => {
                let accepts_any = profile.unknown_types == UnknownTypes::Accept && check_type_name(name).is_ok();
                let data = match data {
                    Some(data) if accepts_any => data,
                    data => data.unwrap_or(self.example_data(caller, Some(name).filter(|it| *it != TEST_EVENT)).await?),
                };
                Ok(self.made_up_event(caller, name, &data, environment, first_sequence(profile)))
            }
            (None, None) => Err(Reason::Malformed { detail: "give either it or `type`".into() }.on("eventId").into()),
            (Some(_), Some(_)) => {
                Err(Reason::Malformed { detail: "give either it or `eventId`".into() }.on("type").into())
            }
        }
    }
}

/// What stands in for the number of an event that was never published.
fn first_sequence(profile: &Profile) -> Option<i64> {
    profile.is_sequenced().then_some(1)
}
