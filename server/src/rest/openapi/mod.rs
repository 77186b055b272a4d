//! Serves the OpenAPI documents, and the page that shows the whole one.

mod document;
mod reference;
mod schemas;
mod webhooks;

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use axum::{
    Extension, Router,
    extract::{Request, State},
    http::header::{CONTENT_TYPE, WWW_AUTHENTICATE},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use bytes::Bytes;
use carteiro_api::{
    ApiError, ApiResult, LazyOperation, Shared, auth::has_operator_key, input::NamedProfile, openapi::Operation,
    settings::Settings, visitors,
};
use carteiro_model::{
    Locale, Reason, Source,
    profile::{Profile, operator_profile},
};
use carteiro_outbox::Reader;
use carteiro_store::{Error, Result};
use serde_json::json;
use tokio::sync::Mutex;

use super::run_scoped;

const PATH: &str = "/openapi.json";
const CUSTOMERS_PATH: &str = "/catalog/{profile}/openapi.json";
const TITLE: &str = "Carteiro";

struct Documents {
    operations: LazyLock<Vec<Operation>, Box<dyn FnOnce() -> Vec<Operation> + Send>>,
    /// By profile, or `None` for the whole one. Anyone may ask for these, so each is written once for a catalog's
    /// revision, and one at a time.
    written: Mutex<HashMap<Option<String>, Written>>,
}

struct Written {
    /// That of each profile that it has.
    revisions: Vec<(String, i64)>,
    json: Bytes,
}

pub fn routes(operations: Vec<LazyOperation>, services: &Shared) -> Router<Shared> {
    let (needs_operator, has_links) = (services.settings.docs_need_operator, services.links.is_some());
    let describe_all = move || {
        let for_visitors = has_links.then(visitors::operations).into_iter().flatten();
        operations.into_iter().map(|make| make()).chain(for_visitors).chain(own_operations(needs_operator)).collect()
    };
    let scoped = || middleware::from_fn_with_state(services.clone(), run_scoped);
    let mut whole =
        reference::routes(services.accounts.public_url().prefix()).route(PATH, get(whole).route_layer(scoped()));
    if needs_operator {
        whole = whole.route_layer(middleware::from_fn_with_state(services.clone(), only_operator));
    }
    let documents =
        Arc::new(Documents { operations: LazyLock::new(Box::new(describe_all)), written: Mutex::default() });
    whole.route(CUSTOMERS_PATH, get(of_customers).route_layer(scoped())).layer(Extension(documents))
}

fn own_operations(needs_operator: bool) -> [Operation; 2] {
    let [mut itself, mut customers] = [
        (PATH, "getOpenApi", "Read this document"),
        (
            CUSTOMERS_PATH,
            "getCustomerOpenApi",
            "Read the document for a profile's customers, if it has `public_catalog`",
        ),
    ]
    .map(|(path, name, summary)| {
        let mut operation = Operation::new("get", path, name, "Monitoring", summary);
        operation.answers(200, "OK", Some(("application/json", json!({ "type": "object" }))));
        operation
    });
    customers.refusals.insert(404);
    if needs_operator {
        itself.keys = &["operatorKey"];
        itself.refusals.insert(401);
    }
    [itself, customers]
}

/// A browser cannot be given a bearer token, so it is told to ask for the key as a password.
async fn only_operator(State(services): State<Shared>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    if has_operator_key(&parts, &services).await {
        return next.run(Request::from_parts(parts, body)).await;
    }
    ([(WWW_AUTHENTICATE, r#"Basic realm="Any name, and the operator key""#)], ApiError::from(Reason::Unauthorized))
        .into_response()
}

async fn whole(State(services): State<Shared>, Extension(documents): Extension<Arc<Documents>>) -> ApiResult<Response> {
    Ok(documents.answer(&services, None).await?)
}

async fn of_customers(
    State(services): State<Shared>,
    Extension(documents): Extension<Arc<Documents>>,
    NamedProfile(profile): NamedProfile,
) -> ApiResult<Response> {
    if !profile.portal.public_catalog {
        return Err(Reason::not_found("profile").into());
    }
    Ok(documents.answer(&services, Some(&profile)).await?)
}

/// A built-in profile whose events come from a source that is off is left out, unless a workspace has it.
async fn described_profiles(services: &Shared) -> Result<Vec<&Profile>> {
    let (Settings { profiles, sources, .. }, mut described) = (&services.settings, Vec::new());
    for profile in profiles.iter() {
        let is_off = Source::ALL.iter().any(|source| source.suits(profile) && !sources.contains(source));
        if !(is_off && profiles.is_built_in(&profile.name)) || services.accounts.is_in_use(profile).await? {
            described.push(profile);
        }
    }
    described.push(operator_profile());
    Ok(described)
}

impl Documents {
    async fn answer(&self, services: &Shared, of_customers: Option<&Profile>) -> Result<Response> {
        let event_types = services.webhooks.event_types();
        let profiles = match of_customers {
            Some(profile) => vec![profile],
            None => described_profiles(services).await?,
        };
        let (mut written, mut revisions) = (self.written.lock().await, Vec::new());
        for profile in &profiles {
            revisions.push((profile.name.clone(), event_types.revision(&profile.name).await?));
        }
        let key = of_customers.map(|profile| profile.name.clone());
        if written.get(&key).is_none_or(|known| known.revisions != revisions) {
            let mut catalogs = Vec::new();
            for profile in profiles {
                catalogs.push((profile, event_types.catalog(Reader::public(profile), Locale::English).await?));
            }
            let server = Some(services.accounts.public_url().prefix()).filter(|prefix| !prefix.is_empty());
            let title = of_customers.and_then(|profile| profile.portal.brand.name.as_deref()).unwrap_or(TITLE);
            let theirs = of_customers.map(|profile| document::of_customers(&self.operations, profile));
            let document =
                document::document(title, server.unwrap_or("/"), theirs.as_ref().unwrap_or(&self.operations), catalogs);
            written.insert(key.clone(), Written { revisions, json: document.await.map_err(Error::fault)?.into() });
        }
        Ok(([(CONTENT_TYPE, "application/json")], written[&key].json.clone()).into_response())
    }
}
