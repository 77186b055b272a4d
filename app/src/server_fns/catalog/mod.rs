//! Loads the catalog, for Settings and for its public page.

#[cfg(feature = "ssr")]
pub mod read;
#[cfg(feature = "ssr")]
mod verifier;

use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use crate::session::{Session, session};

use crate::{page_data::Catalog, problem::Problem, queries::CatalogQuery};

#[server(input = Json, endpoint = "show_catalog")]
pub async fn show_catalog(#[server(default)] query: CatalogQuery) -> Result<Catalog, Problem> {
    let Session { portal, caller, locale, .. } = session()?;
    Ok(read::catalog(&portal, portal.webhooks.catalog_reader(&caller)?, &query, locale).await?)
}
