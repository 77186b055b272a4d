//! What became of messages: their attempts, and their status at each endpoint.

mod lists;
mod status;
mod view;

use axum::{Json, extract::State, response::NoContent};
use carteiro_model::Reason;
pub(crate) use lists::{of_endpoint, of_message};
pub(crate) use status::{endpoints_of_message, messages_of_endpoint, stats};
use view::{AttemptOut, Found};

use crate::{Api, auth::InApp, error::Answer, ids::AttemptId};

async fn find(api: &Api, app: &InApp) -> Answer<Found> {
    let id = AttemptId::parse(&app.path.attempt);
    let found = Found::of_message(api, app).await?.into_iter().find(|found| Some(found.id) == id);
    Ok(found.ok_or_else(|| Reason::not_found("attempt"))?)
}

pub(crate) async fn read(State(api): State<Api>, app: InApp) -> Answer<Json<Option<AttemptOut>>> {
    Ok(Json(view::shown(&api, &app.caller, vec![find(&api, &app).await?], true).await?.pop()))
}

pub(crate) async fn erase_response(State(api): State<Api>, app: InApp) -> Answer<NoContent> {
    app.require_operator()?;
    let found = find(&api, &app).await?;
    api.webhooks.erase_response(&app.caller, found.endpoint, found.id.delivery, found.index()).await?;
    Ok(NoContent)
}
