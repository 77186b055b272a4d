use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use {
    super::rules::event_choice,
    crate::session::{Session, session},
    carteiro_model::profile::CatalogEntry,
};

use crate::{page_data::Catalog, problem::Problem};

#[server(input = Json, endpoint = "show_catalog")]
pub async fn show_catalog() -> Result<Catalog, Problem> {
    let Session { portal, caller, locale, .. } = session()?;
    let profile = &caller.workspace.profile;
    let with_example = |entry: CatalogEntry| {
        let body = profile.example_body(&entry, portal.clock.new_id(), &caller.workspace.id);
        (event_choice(profile, entry), body)
    };
    let events = portal.webhooks.catalog(&caller, locale)?.into_iter().map(with_example).collect();
    Ok(Catalog { header_prefix: profile.header_prefix.clone(), events })
}
