//! Who is calling: the operator, or a guest with the token of one application's portal.

use axum::{extract::FromRequestParts, http::request::Parts};
use carteiro_accounts::{Caller, GUEST_TOKEN_PREFIX, Workspace};
use carteiro_api::{
    auth::{self, bearer, scope},
    detached,
};
use carteiro_model::Reason;
use carteiro_operator::Operator;

use crate::{
    Api, applications,
    error::{Answer, Failure},
    input::Path,
};

/// Whether the workspace is the application that a path names.
pub(crate) fn is_named(workspace: &Workspace, profile: &str, name: &str) -> bool {
    workspace.profile.name == profile && (workspace.id.as_str() == name || workspace.uid.as_deref() == Some(name))
}

/// `None` if the request has no guest's token.
async fn guest(parts: &Parts, api: &Api) -> Answer<Option<Caller>> {
    let token = bearer(parts)?;
    if !token.starts_with(GUEST_TOKEN_PREFIX) {
        return Ok(None);
    }
    let (request, accounts, token) = (scope(parts), api.accounts.clone(), token.to_owned());
    request.admit_token(&token).await?;
    // Detached, since publishing has no scope that would keep its client from cutting this off.
    let mut caller = detached(async move { accounts.caller_with_guest_token(&token).await }).await??;
    if caller.workspace.profile.name != api.profile.name {
        return Err(Reason::Unauthorized.into());
    }
    caller.admit(request).await?;
    Ok(Some(caller))
}

pub(crate) enum Anyone {
    /// With a key that may read or change, as the request's method needs.
    Operator(Operator),
    Guest(Caller),
}

impl FromRequestParts<Api> for Anyone {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Answer<Self> {
        Ok(match guest(parts, api).await? {
            Some(caller) => Self::Guest(caller),
            None => Self::Operator(auth::AsOperator::from_request_parts(parts, &api.services).await?.0),
        })
    }
}

pub(crate) struct AsOperator(pub Operator);

impl FromRequestParts<Api> for AsOperator {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Answer<Self> {
        match Anyone::from_request_parts(parts, api).await? {
            Anyone::Operator(operator) => Ok(Self(operator)),
            Anyone::Guest(_) => Err(Reason::NotTheOperator.into()),
        }
    }
}

pub(crate) struct MayPublish(pub Operator);

impl FromRequestParts<Api> for MayPublish {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Answer<Self> {
        match guest(parts, api).await? {
            Some(_) => Err(Reason::NotTheOperator.into()),
            None => Ok(Self(auth::MayPublish::from_request_parts(parts, &api.services).await?.0)),
        }
    }
}

/// Anyone, in the application that the path names. To a guest, no other application exists.
pub(crate) struct InApp {
    pub caller: Caller,
    pub path: Path,
    pub is_guest: bool,
}

impl FromRequestParts<Api> for InApp {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Answer<Self> {
        let (anyone, path) =
            (Anyone::from_request_parts(parts, api).await?, Path::from_request_parts(parts, api).await?);
        match anyone {
            Anyone::Operator(operator) => {
                let workspace = applications::find(api, &path.app).await?.id;
                Ok(Self { caller: api.accounts.caller_in(&operator, &workspace).await?, path, is_guest: false })
            }
            Anyone::Guest(caller) if is_named(&caller.workspace, &api.profile.name, &path.app) => {
                Ok(Self { caller, path, is_guest: true })
            }
            Anyone::Guest(_) => Err(applications::not_found()),
        }
    }
}

impl InApp {
    pub fn require_operator(&self) -> Result<(), Reason> {
        if self.is_guest { Err(Reason::NotTheOperator) } else { Ok(()) }
    }
}
