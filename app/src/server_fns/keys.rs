use carteiro_model::ApiKeyId;
use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use {
    super::lists::{page_request, rows},
    crate::{
        outcome::{SecretKind, ShownSecret},
        session::{Session, session},
    },
    carteiro_accounts::ApiKeyInput,
    carteiro_model::{Scope, Source, Timestamp},
    carteiro_store::idempotency::IdempotencyKey,
};

use crate::{outcome::Outcome, page_data::KeyList, problem::Problem, queries::KeysQuery};

#[server(input = Json, endpoint = "list_keys")]
pub async fn list_keys(query: KeysQuery) -> Result<KeyList, Problem> {
    let Session { portal, caller, .. } = session()?;
    let (accounts, profile, request) =
        (&portal.accounts, &caller.workspace.profile, page_request(query.cursor.as_deref())?);
    let is_useful = |scope: &Scope| match Source::of(*scope) {
        Some(source) => portal.sources.contains(&source) && source.suits(profile),
        None if *scope == Scope::MembersWrite => profile.portal.members,
        None => scope.covers(profile.read_scope) || scope.covers(profile.write_scope),
    };
    let keys = rows(accounts.api_keys(&caller, request).await?, accounts.api_keys_before(&caller, request).await?);
    Ok(KeyList { keys, now: portal.clock.now(), scopes: Scope::ALL.iter().copied().filter(is_useful).collect() })
}

/// What the value of an `ExpiryField` means.
#[cfg(feature = "ssr")]
pub fn expiry_after(days: u16, now: Timestamp) -> Option<Timestamp> {
    (days > 0).then(|| now + std::time::Duration::from_hours(24) * days.into())
}

#[server(endpoint = "create_key")]
pub async fn create_key(
    name: Option<String>,
    #[server(default)] scopes: Vec<String>,
    #[server(default)] days: u16,
    key: String,
) -> Result<Outcome, Problem> {
    let (session, input) = (session()?, ApiKeyInput { name, scopes });
    session.caller.may_manage_keys()?;
    Problem::if_any(input.refusals())?;
    let key = IdempotencyKey::parse(&key)?.without_replay();
    let (member, expires_at) = (session.member()?, expiry_after(days, session.portal.clock.now()));
    let created =
        session.portal.accounts.create_api_key_as(&member.actor(), member, &input, expires_at, Some(&key)).await?;
    Ok(Outcome::KeyCreated(ShownSecret { value: created.key, kind: SecretKind::ApiKey }))
}

#[server(endpoint = "revoke_key")]
pub async fn revoke_key(id: ApiKeyId) -> Result<Outcome, Problem> {
    let Session { portal, caller, .. } = session()?;
    portal.accounts.revoke_api_key(&caller, id).await?;
    Ok(Outcome::KeyRevoked)
}
