//! Reveals and rotates signing secrets.

use carteiro_model::{EndpointId, Secret};
use leptos::prelude::*;

#[cfg(feature = "ssr")]
use {
    super::endpoint_input::unless_blank,
    crate::{
        outcome::{SecretKind, ShownSecret},
        session::{Session, session},
    },
    carteiro_store::idempotency::IdempotencyKey,
};

use crate::{outcome::Outcome, problem::Problem};

#[server(endpoint = "reveal_secret")]
pub async fn reveal_secret(id: EndpointId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    let value = portal.webhooks.secret(&caller, id).await?;
    Ok(Outcome::SecretRevealed(ShownSecret { value, kind: SecretKind::Revealed }))
}

#[server(endpoint = "rotate_secret")]
pub async fn rotate_secret(id: EndpointId, secret: Option<Secret>, key: String) -> Result<Outcome, Problem> {
    let (Session { portal, caller, .. }, key) = (session()?, IdempotencyKey::parse(&key)?.without_replay());
    let value = portal.webhooks.rotate_secret(&caller, id, unless_blank(secret.as_ref()).as_ref(), Some(&key)).await?;
    let kind = SecretKind::Rotated { is_readable: caller.workspace.profile.secret_readable };
    Ok(Outcome::SecretRotated(ShownSecret { value, kind }))
}
