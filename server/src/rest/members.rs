use axum::{Json, Router, extract::State, http::StatusCode, routing::get};
use carteiro_accounts::{InvitationInput, Invited};
use carteiro_model::{Invitation, InvitationId, MemberId, Membership, Page};
use serde::Deserialize;

use super::{
    ApiResult, Shared,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Paging},
};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/organization/members", get(list))
        .route("/v1/organization/members/{member}", get(read).patch(change_role).delete(remove))
        .route("/v1/organization/invitations", get(list_invitations).post(invite))
        .route("/v1/organization/invitations/{invitation}", get(read_invitation).delete(revoke_invitation))
}

async fn list(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Paging(page): Paging<MemberId>,
) -> ApiResult<Json<Page<Membership>>> {
    Ok(Json(services.accounts.memberships(&caller, page).await?))
}

async fn read(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<MemberId>,
) -> ApiResult<Json<Membership>> {
    Ok(Json(services.accounts.membership(&caller, id).await?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoleBody {
    role: Option<String>,
}

async fn change_role(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<MemberId>,
    JsonBody(body): JsonBody<RoleBody>,
) -> ApiResult<Json<Membership>> {
    Ok(Json(services.accounts.change_role(&caller, id, body.role.as_deref()).await?))
}

async fn remove(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<MemberId>,
) -> ApiResult<StatusCode> {
    services.accounts.remove_member(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn invite(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<InvitationInput>,
) -> ApiResult<(StatusCode, Json<Invited>)> {
    Ok((StatusCode::CREATED, Json(services.accounts.invite(&caller, &input, key.as_ref()).await?)))
}

async fn list_invitations(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Paging(page): Paging<InvitationId>,
) -> ApiResult<Json<Page<Invitation>>> {
    Ok(Json(services.accounts.invitations(&caller, page).await?))
}

async fn read_invitation(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<InvitationId>,
) -> ApiResult<Json<Invitation>> {
    Ok(Json(services.accounts.invitation(&caller, id).await?))
}

async fn revoke_invitation(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<InvitationId>,
) -> ApiResult<StatusCode> {
    services.accounts.revoke_invitation(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
