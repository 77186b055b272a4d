//! Who is calling.

use axum::{
    extract::FromRequestParts,
    http::{header::AUTHORIZATION, request::Parts},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_accounts::Caller;
use carteiro_model::{OnField, OperatorAccess, Reason, Secret, WorkspaceId};
use carteiro_operator::{Grant, Operator, Permission};
use carteiro_store::RequestScope;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::time::timeout;

use crate::{ApiError, ApiResult, DEADLINE, Shared};

pub const WORKSPACE_HEADER: &str = "Carteiro-Workspace";

fn credentials<'a>(parts: &'a Parts, scheme: &str) -> Option<&'a str> {
    let (sent, credentials) = parts.headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    sent.eq_ignore_ascii_case(scheme).then_some(credentials.trim())
}

pub fn bearer(parts: &Parts) -> Result<&str, Reason> {
    credentials(parts, "bearer").ok_or(Reason::Unauthorized)
}

/// Compares digests, so that not even the key's length shows in the time taken.
fn is(token: &str, key: &Option<Secret>) -> bool {
    key.as_ref().is_some_and(|key| Sha256::digest(token)[..].ct_eq(&Sha256::digest(key.expose())[..]).into())
}

pub fn scope(parts: &Parts) -> RequestScope {
    parts.extensions.get().cloned().unwrap_or_default()
}

/// Operations check for themselves too. This refuses a key that may only read before any of its input is looked at, and
/// on routes that are added later.
fn needed_by_method(parts: &Parts) -> Permission {
    if parts.method.is_safe() { Permission::Read } else { Permission::Change }
}

/// The operator, if `token` is one of their keys and may do what needs `permission`. `None` if it is not theirs.
async fn operator_with(token: &str, permission: Permission, services: &Shared) -> ApiResult<Option<Operator>> {
    let settings = &services.settings;
    let in_environment = [
        (&settings.operator_key, Grant::Access(OperatorAccess::Full)),
        (&settings.publish_key, Grant::Access(OperatorAccess::Publish)),
        (&settings.metrics_key, Grant::Metrics),
    ];
    // Two of these variables may have the same value.
    let mut refusal = None;
    for (_, grant) in in_environment.into_iter().filter(|(key, _)| is(token, key)) {
        let operator = Operator::with_environment_key(grant);
        match operator.require(permission) {
            Ok(()) => return Ok(Some(operator)),
            Err(reason) => refusal = Some(reason),
        }
    }
    refusal.map_or(Ok(()), Err)?;
    let stored = timeout(DEADLINE, services.accounts.operators().with_key(token)).await;
    let stored = stored.map_err(|_| Reason::Unavailable)??;
    stored.iter().try_for_each(|operator| operator.require(permission))?;
    Ok(stored)
}

/// The one check behind every route that only the operator may call.
async fn only_operator(parts: &Parts, permission: Permission, services: &Shared) -> ApiResult<Operator> {
    let token = bearer(parts)?;
    if let Some(mut operator) = operator_with(token, permission, services).await? {
        operator.request = scope(parts);
        return Ok(operator);
    }
    // A workspace's key is forbidden here, and any other is unknown.
    let (accounts, token) = (services.accounts.clone(), token.to_owned());
    let look_up = async move |request: RequestScope| {
        request.admit_token(&token).await?;
        accounts.caller_with_key(&token).await
    };
    services.store.serve_request(DEADLINE, look_up).await??;
    Err(Reason::NotTheOperator.into())
}

/// Marks the routes on which [`InWorkspace`] is the operator, in the workspace of their own endpoints.
#[derive(Clone)]
pub struct OperatorsOwn;

/// A workspace's API key, or a key of the operator's with the workspace named in a header. Extracting it waits until
/// the workspace may run one more request.
pub struct InWorkspace(pub Caller);

impl FromRequestParts<Shared> for InWorkspace {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, services: &Shared) -> ApiResult<Self> {
        if parts.extensions.get::<OperatorsOwn>().is_some() {
            let operator = only_operator(parts, needed_by_method(parts), services).await?;
            return Ok(Self(services.accounts.caller_in(&operator, &WorkspaceId::of_operator()).await?));
        }
        let (token, request) = (bearer(parts)?, scope(parts));
        let named = parts.headers.get(WORKSPACE_HEADER).map(|value| String::from_utf8_lossy(value.as_bytes()).parse());
        if let Some(mut operator) = operator_with(token, needed_by_method(parts), services).await? {
            let workspace: WorkspaceId = named.unwrap_or(Err(Reason::Required)).on(WORKSPACE_HEADER)?;
            operator.request = request;
            return Ok(Self(services.accounts.caller_in(&operator, &workspace).await?));
        }
        request.admit_token(token).await?;
        let mut caller = services.accounts.caller_with_key(token).await?;
        if named.is_some_and(|named| named.as_ref() != Ok(&caller.workspace.id)) {
            return Err(Reason::NotTheOperator.on(WORKSPACE_HEADER).into());
        }
        caller.admit(request).await?;
        Ok(Self(caller))
    }
}

/// Whether a request has an operator key that may read, as its bearer token or as the password that a browser has
/// asked for.
pub async fn has_operator_key(parts: &Parts, services: &Shared) -> bool {
    let decoded = credentials(parts, "basic").and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
    let password =
        decoded.as_deref().and_then(|pair| str::from_utf8(pair).ok()?.split_once(':')).map(|pair| pair.1.trim());
    let Some(token) = bearer(parts).ok().or(password) else { return false };
    matches!(operator_with(token, Permission::Read, services).await, Ok(Some(_)))
}

macro_rules! operator_extractors {
    ($($(#[$meta:meta])* $name:ident needs $permission:expr;)+) => {
        $($(#[$meta])*
        pub struct $name(pub Operator);

        impl FromRequestParts<Shared> for $name {
            type Rejection = ApiError;

            async fn from_request_parts(parts: &mut Parts, services: &Shared) -> ApiResult<Self> {
                let permission: fn(&Parts) -> Permission = $permission;
                only_operator(parts, permission(parts), services).await.map(Self)
            }
        })+
    };
}

operator_extractors! {
    /// The operator, with a key that may read or change, as the request's method needs.
    AsOperator needs needed_by_method;
    MayPublish needs |_| Permission::Publish;
    MayMeasure needs |_| Permission::Measure;
}
