//! Who is calling.

use axum::{
    extract::FromRequestParts,
    http::{header::AUTHORIZATION, request::Parts},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_accounts::Caller;
use carteiro_model::{OnField, Reason, Secret, WorkspaceId};
use carteiro_store::RequestScope;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{ApiError, ApiResult, DEADLINE, Shared};

pub const WORKSPACE_HEADER: &str = "Carteiro-Workspace";

fn credentials<'a>(parts: &'a Parts, scheme: &str) -> Option<&'a str> {
    let (sent, credentials) = parts.headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    sent.eq_ignore_ascii_case(scheme).then_some(credentials.trim())
}

fn bearer(parts: &Parts) -> Result<&str, Reason> {
    credentials(parts, "bearer").ok_or(Reason::Unauthorized)
}

/// Compares digests, so that not even the key's length shows in the time taken.
fn is(token: &str, key: &Option<Secret>) -> bool {
    key.as_ref().is_some_and(|key| Sha256::digest(token)[..].ct_eq(&Sha256::digest(key.expose())[..]).into())
}

/// Whether it is one of the operator's keys that can do only one thing.
fn is_narrow(token: &str, services: &Shared) -> bool {
    is(token, &services.settings.publish_key) || is(token, &services.settings.metrics_key)
}

/// A workspace's API key, or the operator's key with the workspace named in a header. Extracting it waits until
/// the workspace may run one more request.
pub struct InWorkspace(pub Caller);

impl FromRequestParts<Shared> for InWorkspace {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, services: &Shared) -> ApiResult<Self> {
        let token = bearer(parts)?;
        let named = parts.headers.get(WORKSPACE_HEADER).map(|value| String::from_utf8_lossy(value.as_bytes()).parse());
        let request: RequestScope = parts.extensions.get().cloned().unwrap_or_default();
        if is(token, &services.settings.operator_key) {
            let workspace: WorkspaceId = named.unwrap_or(Err(Reason::Required)).on(WORKSPACE_HEADER)?;
            request.admit(&workspace).await?;
            let mut caller = services.accounts.operator_in(&workspace).await?;
            caller.request = request;
            return Ok(Self(caller));
        }
        if is_narrow(token, services) {
            return Err(Reason::NotTheOperator.into());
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

/// Whether a request has the operator key as its bearer token, or as the password that a browser has asked for.
pub fn has_operator_key(parts: &Parts, services: &Shared) -> bool {
    let decoded = credentials(parts, "basic").and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
    let password =
        decoded.as_deref().and_then(|pair| str::from_utf8(pair).ok()?.split_once(':')).map(|pair| pair.1.trim());
    bearer(parts).ok().or(password).is_some_and(|token| is(token, &services.settings.operator_key))
}

pub struct Operator;

impl FromRequestParts<Shared> for Operator {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, services: &Shared) -> ApiResult<Self> {
        let token = bearer(parts)?;
        if is(token, &services.settings.operator_key) {
            return Ok(Self);
        }
        // A key that is good for something else is forbidden here, and any other is unknown.
        if !is_narrow(token, services) {
            let (accounts, token) = (services.accounts.clone(), token.to_owned());
            let look_up = async move |request: RequestScope| {
                request.admit_token(&token).await?;
                accounts.caller_with_key(&token).await
            };
            services.store.serve_request(DEADLINE, look_up).await??;
        }
        Err(Reason::NotTheOperator.into())
    }
}

/// The operator, or the holder of the key that can only publish.
pub struct MayPublish;

impl FromRequestParts<Shared> for MayPublish {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, services: &Shared) -> ApiResult<Self> {
        if !is(bearer(parts)?, &services.settings.publish_key) {
            Operator::from_request_parts(parts, services).await?;
        }
        Ok(Self)
    }
}

/// The operator, or the holder of the key that can only read metrics.
pub struct MayMeasure;

impl FromRequestParts<Shared> for MayMeasure {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, services: &Shared) -> ApiResult<Self> {
        if !is(bearer(parts)?, &services.settings.metrics_key) {
            Operator::from_request_parts(parts, services).await?;
        }
        Ok(Self)
    }
}
