//! An endpoint's signing secret.

use std::time::Duration;

use axum::{Json, extract::State};
use carteiro_model::{Secret, text};
use carteiro_webhooks::signing::PREFIX;
use serde::{Deserialize, Serialize};

use crate::{
    Api,
    auth::InApp,
    error::{Answer, Failure},
    input::{Fields, Key, within},
};

const LONGEST_GRACE_SECONDS: u32 = 7 * 24 * 3600;

#[derive(Serialize, Deserialize)]
pub(crate) struct SecretOut {
    pub key: Secret,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RotateIn {
    key: Option<Secret>,
    grace_period_seconds: Option<i64>,
}

/// Svix takes a secret with or without it.
pub(super) fn with_prefix(secret: &Secret) -> Secret {
    Secret::new(format!("{PREFIX}{}", text::trim(secret.expose()).trim_start_matches(PREFIX)))
}

pub(crate) async fn read(State(api): State<Api>, app: InApp) -> Answer<Json<SecretOut>> {
    Ok(Json(SecretOut { key: api.webhooks.secret(&app.caller, app.endpoint(&api).await?.id).await? }))
}

/// Svix's open-source server answers 204, but its current libraries read the new secret from the answer.
pub(crate) async fn rotate(
    State(api): State<Api>,
    app: InApp,
    Key(key): Key,
    Fields(input): Fields<RotateIn>,
) -> Answer<Json<SecretOut>> {
    let (endpoint, own) = (app.endpoint(&api).await?.id, input.key.as_ref().map(with_prefix));
    let overlap = match within(input.grace_period_seconds, 0, LONGEST_GRACE_SECONDS, "gracePeriodSeconds")? {
        Some(seconds) => (seconds > 0).then(|| Duration::from_secs(seconds.into())),
        None => api.profile.rotation_overlap,
    };
    let rotated = api.webhooks.rotate_secret_with_overlap(&app.caller, endpoint, own.as_ref(), overlap, key.as_ref());
    Ok(Json(SecretOut { key: rotated.await.map_err(|error| Failure::from(error).renamed("secret", "key"))? }))
}
