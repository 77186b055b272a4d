//! An endpoint's custom headers.

use std::collections::BTreeMap;

use axum::{Json, extract::State, response::NoContent};
use carteiro_model::{Endpoint, EndpointInput, OnField, Reason, Secret, text};
use carteiro_net::EndpointUrl;
use serde::{Deserialize, Serialize};

use super::change;
use crate::{Api, auth::InApp, error::Answer, input::Fields};

/// Only the names of these are read back.
const CREDENTIALS: [&str; 6] =
    ["authorization", "proxy-authenticate", "proxy-authorization", "www-authenticate", "x-api-key", "x-auth-token"];

type Headers = BTreeMap<String, Option<Secret>>;

fn is_credential(name: &str) -> bool {
    CREDENTIALS.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub(crate) fn is_same_origin(one: &str, other: &str) -> bool {
    EndpointUrl::inspect(one).zip(EndpointUrl::inspect(other)).is_some_and(|(one, other)| one.same_origin(&other))
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HeadersOut {
    pub headers: BTreeMap<String, Secret>,
    /// The names of those whose values are left out.
    pub sensitive: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct HeadersIn {
    /// A `null` value removes its header.
    headers: Option<Headers>,
    delete_headers: Option<Vec<String>>,
}

/// Svix keeps an endpoint's headers when it moves to another host, and Carteiro clears them. These are the ones to give
/// again. A guest does not get to send a credential that they cannot read to a host of their choice.
pub(super) async fn for_new_url(api: &Api, app: &InApp, known: &Endpoint, url: &str) -> Answer<Option<Headers>> {
    if is_same_origin(&known.url, url) {
        return Ok(None);
    }
    let mut headers = api.webhooks.custom_headers(&app.caller, known.id).await?;
    headers.retain(|name, value| value.is_some() && !(app.is_guest && is_credential(name)));
    Ok(Some(headers))
}

pub(crate) async fn read(State(api): State<Api>, app: InApp) -> Answer<Json<HeadersOut>> {
    let mut shown = HeadersOut::default();
    for (name, value) in api.webhooks.custom_headers(&app.caller, app.endpoint(&api).await?.id).await? {
        match value.filter(|_| !is_credential(&name)) {
            Some(value) => _ = shown.headers.insert(name, value),
            None => shown.sensitive.push(name),
        }
    }
    Ok(Json(shown))
}

pub(crate) async fn replace(State(api): State<Api>, app: InApp, Fields(input): Fields<HeadersIn>) -> Answer<NoContent> {
    let given = input.headers.ok_or(Reason::Required).on("headers")?;
    store(&api, &app, &given, |_| false).await
}

pub(crate) async fn patch(State(api): State<Api>, app: InApp, Fields(input): Fields<HeadersIn>) -> Answer<NoContent> {
    let (given, deleted) = (input.headers.unwrap_or_default(), input.delete_headers.unwrap_or_default());
    let is_kept = |known: &str| !given.keys().chain(&deleted).any(|name| text::trim(name).eq_ignore_ascii_case(known));
    store(&api, &app, &given, is_kept).await
}

async fn store(api: &Api, app: &InApp, given: &Headers, is_kept: impl Fn(&str) -> bool) -> Answer<NoContent> {
    let make = async |known: Endpoint| {
        // In our own input, a header with no value keeps the one that is stored.
        let kept = known.headers.into_keys().filter(|name| is_kept(name)).map(|name| (name, None));
        let headers = given.clone().into_iter().filter(|(_, value)| value.is_some()).chain(kept).collect();
        Ok(EndpointInput { headers: Some(headers), ..EndpointInput::default() })
    };
    change(api, app, make).await.map(|_| NoContent)
}
