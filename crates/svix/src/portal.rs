//! Access to an application's portal: a guest's link to Settings, and that guest's token for this API.

use std::time::Duration;

use axum::{Json, extract::State, http::request::Parts, response::NoContent};
use carteiro_accounts::{Guest, GuestCredentials};
use carteiro_api::auth::bearer;
use carteiro_model::{GuestAccess, OnField, Reason, text};
use serde::Deserialize;

use crate::{
    Api,
    applications::{self, ApplicationIn, named_or_carried},
    auth::{Anyone, AsOperator},
    error::Answer,
    input::{Fields, Key, Path, within},
};

const HOUR: u32 = 3600;
const LIFETIME: u32 = 28 * 24 * HOUR;
/// What the audit log calls a guest who has no `sessionId`.
const GUEST_NAME: &str = "Portal";
/// A guest either reads or writes. The one who writes has all of these, and only the last asks for that much.
const CAPABILITIES: [&str; 6] = [
    "ViewBase",
    "ViewEndpointSecret",
    "ManageEndpointSecret",
    "ManageTransformations",
    "CreateAttempts",
    "ManageEndpoint",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AccessIn {
    application: Option<ApplicationIn>,
    read_only: Option<bool>,
    capabilities: Option<Vec<String>>,
    feature_flags: Option<Vec<String>>,
    expiry: Option<i64>,
    session_id: Option<String>,
}

impl AccessIn {
    fn guest(&self) -> Answer<Guest> {
        if self.capabilities.iter().flatten().any(|asked| !CAPABILITIES.contains(&asked.as_str())) {
            return Err(Reason::NotOneOf { choices: CAPABILITIES.join(", ") }.on("capabilities").into());
        }
        let may_manage = self.capabilities.as_ref().is_none_or(|asked| asked.iter().any(|it| it == "ManageEndpoint"));
        Ok(Guest {
            name: text::optional_name(self.session_id.as_deref()).on("sessionId")?.unwrap_or(GUEST_NAME.into()),
            access: if may_manage && self.read_only != Some(true) { GuestAccess::Write } else { GuestAccess::Read },
            feature_flags: text::feature_flags(self.feature_flags.as_deref().unwrap_or_default()).on("featureFlags")?,
        })
    }
}

pub(crate) async fn access(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    path: Path,
    Key(key): Key,
    Fields(input): Fields<AccessIn>,
) -> Answer<Json<GuestCredentials>> {
    let (guest, seconds) = (input.guest()?, within(input.expiry, HOUR, 7 * 24 * HOUR, "expiry")?.unwrap_or(LIFETIME));
    let workspace = named_or_carried(&api, &operator, &path.app, input.application).await?;
    let asked = (&guest, Duration::from_secs(seconds.into()));
    Ok(Json(api.accounts.create_guest_credentials(&operator, &workspace, asked, key.as_ref()).await?))
}

pub(crate) async fn log_out(State(api): State<Api>, anyone: Anyone, parts: Parts) -> Answer<NoContent> {
    if matches!(anyone, Anyone::Operator(_)) {
        let detail = "only a portal's token can log out; revoke an operator key under /v1/admin/keys".into();
        return Err(Reason::Malformed { detail }.into());
    }
    api.accounts.end_guest_token(bearer(&parts)?).await?;
    Ok(NoContent)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ExpireIn {
    expiry: Option<i64>,
    session_ids: Option<Vec<String>>,
}

pub(crate) async fn expire_all(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    path: Path,
    Fields(input): Fields<ExpireIn>,
) -> Answer<NoContent> {
    let grace = Duration::from_secs(within(input.expiry, 0, LIFETIME, "expiry")?.unwrap_or(0).into());
    let (workspace, names) = (applications::find(&api, &path.app).await?.id, input.session_ids.unwrap_or_default());
    api.accounts.end_guest_credentials(&operator, &workspace, &names, grace).await?;
    Ok(NoContent)
}
