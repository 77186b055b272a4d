//! Tries the form for an endpoint on the newest events, while it is being filled in.

use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use {
    super::endpoint_input::at_its_control,
    crate::session::{Session, session},
    carteiro_model::{Event, Refusals, channels},
    carteiro_webhooks::{Draft, RecentPreview},
};

use crate::{page_data::FormPreview, problem::Problem};

/// `fields` is the names and values of the form's controls.
#[server(input = Json, endpoint = "preview_form")]
pub async fn preview_form(fields: Vec<(String, String)>) -> Result<FormPreview, Problem> {
    let Session { portal, caller, .. } = session()?;
    let all = |wanted: &'static str| fields.iter().filter(move |(name, _)| name == wanted).map(|(_, value)| value);
    let one = |wanted| all(wanted).next().map(String::as_str);
    let (names, mut refusals) = (channels::split(one("endpoint[channels]").unwrap_or_default()), Refusals::default());
    let draft = Draft::check(&names, one("endpoint[filter]"), one("endpoint[template]"), &mut refusals);
    let subscribed = Vec::from_iter(all("endpoint[events][]").cloned());
    let environment = one("endpoint[environment]").and_then(|name| name.parse().ok()).unwrap_or_default();
    let RecentPreview { events, body } =
        portal.webhooks.preview_recent(&caller, &draft, &subscribed, environment).await?;
    let row = |(Event { id, event_type, subject, .. }, reason)| (event_type, subject.unwrap_or(id), reason);
    Ok(FormPreview {
        events: events.into_iter().map(row).collect(),
        body: body.map_err(|refusal| refusals.0.push(refusal)).unwrap_or_default(),
        mistakes: refusals.0.into_iter().map(at_its_control).collect(),
    })
}
