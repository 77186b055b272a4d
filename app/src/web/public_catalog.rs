//! A profile's catalog, for anyone to read. It is not hydrated, and shows no type that is only for some workspaces.

use axum::{
    Extension,
    extract::{Path, rejection::PathRejection},
    http::StatusCode,
    response::Response,
};
use carteiro_outbox::Reader;
use leptos::prelude::*;
use tokio::sync::Semaphore;

use super::{document::Script, visit::Visit};
use crate::{
    address::Address,
    components::{brand::BrandMark, form::Hidden, heading::Heading},
    i18n::t,
    pages::catalog::{content, search_fields},
    queries::CatalogQuery,
    server_fns::catalog::read,
};

/// Its readers have no workspace whose share of requests they would count against, so they all have this one.
static AT_ONCE: Semaphore = Semaphore::const_new(1);

pub async fn show(Extension(visit): Extension<Visit>, name: Result<Path<String>, PathRejection>) -> Response {
    let profile = name.ok().and_then(|Path(name)| visit.portal.accounts.profiles().get(&name).ok().cloned());
    let Some(profile) = profile.filter(|profile| profile.portal.public_catalog) else {
        return visit.refusal(StatusCode::NOT_FOUND);
    };
    // It is the same page for someone who is signed in.
    let visit = Visit { profile: Some(profile.clone()), pass: None, given_locale: None, ..visit };
    let (query, _turn) = (visit.address.query::<CatalogQuery>(), AT_ONCE.acquire().await);
    let catalog = read::catalog(&visit.portal, Reader::public(&profile), &query, visit.locale()).await;
    let page = |catalog| {
        visit.unhydrated_page(StatusCode::OK, Script::None, || {
            let href = |address: &Address| format!("{}{address}", visit.prefix());
            let (path, lang) =
                (href(&Address::new(&visit.address.path, "")), visit.address.parameters.get("lang").cloned());
            let here = lang.iter().fold(Address::new(&visit.address.path, ""), |here, lang| here.with("lang", lang));
            let search = search_fields(&query, &catalog).map(|fields| {
                let lang = lang.map(|lang| view! { <Hidden name="lang" value=lang /> });
                view! { <form method="get" action=path.clone() class="toolbar" role="search">{fields}{lang}</form> }
            });
            let document = format!("{path}/openapi.json");
            let body = view! {
                <header class="top public">
                    <BrandMark brand=visit.brand_view() />
                    {visit.language_links()}
                </header>
                <main class="public page">
                    <Heading title=t!("catalog-title") lead=t!("catalog-lead")>
                        <a class="button" href=document>"OpenAPI"</a>
                    </Heading>
                    {search}
                    {content(catalog, &query, &here, &href)}
                </main>
            };
            (t!("catalog-title"), body.into_any())
        })
    };
    visit.or_unavailable(catalog.map(page))
}
