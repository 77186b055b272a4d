use axum::{Json, extract::State, response::NoContent};
use carteiro_accounts::{InvitationDetail, InvitationInput, Invited, MembershipDetail, Organization};
use carteiro_model::{Invitation, InvitationId, MemberId, Membership, OnField, Page, Role, text};
use serde::Deserialize;
use utoipa::ToSchema;

use carteiro_api::{
    ApiResult, Routes, Shared,
    answers::Created,
    auth::InWorkspace,
    input::{Id, Idempotency, JsonBody, Paging, Query},
};

pub fn routes() -> Routes {
    Routes::about("Members")
        .get("/v1/organization", read_organization, "getOrganization", "Read the workspace")
        .get("/v1/organization/members", list, "listMembers", "List members")
        .get("/v1/organization/members/{member}", read, "getMember", "Read a member")
        .patch("/v1/organization/members/{member}", change_role, "updateMember", "Change a member's role")
        .needs(&["role"])
        .delete("/v1/organization/members/{member}", remove, "removeMember", "Remove a member")
        .get("/v1/organization/invitations", list_invitations, "listInvitations", "List open invitations")
        .post("/v1/organization/invitations", invite, "createInvitation", "Invite someone, and get their link")
        .needs(&["email", "role"])
        .get("/v1/organization/invitations/{invitation}", read_invitation, "getInvitation", "Read an invitation")
        .delete(
            "/v1/organization/invitations/{invitation}",
            revoke_invitation,
            "revokeInvitation",
            "Revoke an invitation",
        )
}

async fn read_organization(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
) -> ApiResult<Json<Organization>> {
    Ok(Json(services.accounts.organization(&caller).await?))
}

/// It ignores other parameters, as these routes always have.
#[derive(Deserialize, ToSchema)]
struct ReadQuery {
    #[schema(value_type = Option<bool>)]
    include_ended: Option<String>,
}

impl ReadQuery {
    fn includes_ended(&self) -> ApiResult<bool> {
        Ok(text::flag(self.include_ended.as_deref()).on("include_ended")?)
    }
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
    Query(query): Query<ReadQuery>,
) -> ApiResult<Json<MembershipDetail>> {
    Ok(Json(services.accounts.membership_detail(&caller, id, query.includes_ended()?).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct RoleBody {
    #[schema(value_type = Role)]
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
) -> ApiResult<NoContent> {
    services.accounts.remove_member(&caller, id).await?;
    Ok(NoContent)
}

async fn invite(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<InvitationInput>,
) -> ApiResult<Created<Invited>> {
    Ok(Created(services.accounts.invite(&caller, &input, key.as_ref()).await?))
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
    Query(query): Query<ReadQuery>,
) -> ApiResult<Json<InvitationDetail>> {
    Ok(Json(services.accounts.invitation_detail(&caller, id, query.includes_ended()?).await?))
}

async fn revoke_invitation(
    State(services): State<Shared>,
    InWorkspace(caller): InWorkspace,
    Id(id): Id<InvitationId>,
) -> ApiResult<NoContent> {
    services.accounts.revoke_invitation(&caller, id).await?;
    Ok(NoContent)
}
