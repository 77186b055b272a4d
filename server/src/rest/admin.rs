//! The operator's routes for workspaces and their people.

use axum::{Json, extract::State, response::NoContent};
use carteiro_accounts::{IssuedKeyInput, ListedWorkspace, NewApiKey, PortalLinkInput, WorkspaceCursor, WorkspaceInput};
use carteiro_model::{ApiKey, ApiKeyId, MemberId, Membership, Page, Role, Secret, Timestamp, WorkspaceId, text::Email};
use serde::Serialize;
use utoipa::ToSchema;

use carteiro_api::provisioning::ProvisionDetail;
use carteiro_api::{
    ApiResult, Routes, Shared,
    answers::{Created, Upserted},
    auth::AsOperator,
    input::{Id, Idempotency, JsonBody, Paging},
};

pub fn routes() -> Routes {
    let one = |rest: &str| format!("/v1/admin/workspaces/{{workspace}}{rest}");
    Routes::about("Workspaces")
        .get("/v1/admin/workspaces", list, "listWorkspaces", "List workspaces")
        .get(&one(""), read, "getWorkspace", "Read a workspace")
        .put(&one(""), put, "saveWorkspace", "Create or update a workspace, under your own id")
        .needs(&["name"])
        .delete(&one(""), delete, "deleteWorkspace", "Retire a workspace at once, and purge it in the background")
        .post(
            &one("/portal-links"),
            create_portal_link,
            "createPortalLink",
            "Get a link that signs in a guest, or makes and signs in a member",
        )
        .get(&one("/api-keys"), list_keys, "listApiKeys", "List API keys")
        .post(&one("/api-keys"), create_key, "createApiKey", "Create an API key, which is shown once")
        .needs(&["scopes"])
        .delete(&one("/api-keys/{key}"), revoke_key, "revokeApiKey", "Revoke an API key")
        .get(&one("/members"), list_members, "listWorkspaceMembers", "List members")
        .delete(
            &one("/members/{member}"),
            remove_member,
            "removeWorkspaceMember",
            "Remove a member, which ends their sessions and keys",
        )
}

async fn list(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Paging(page): Paging<WorkspaceCursor>,
) -> ApiResult<Json<Page<ListedWorkspace>>> {
    Ok(Json(services.accounts.all_workspaces(&operator, page).await?))
}

async fn read(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<WorkspaceId>,
) -> ApiResult<Json<ListedWorkspace>> {
    Ok(Json(services.accounts.read_workspace(&operator, &id).await?))
}

async fn put(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<WorkspaceId>,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<WorkspaceInput>,
) -> ApiResult<Upserted<ProvisionDetail>> {
    let (is_new, value) = services.save_workspace(&operator, &id, &input, key.as_ref()).await?;
    Ok(Upserted { is_new, value })
}

async fn delete(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<WorkspaceId>,
) -> ApiResult<NoContent> {
    services.accounts.delete_workspace(&operator, &id).await?;
    Ok(NoContent)
}

#[derive(Serialize, ToSchema)]
struct PortalLink {
    /// It works once, within 15 minutes.
    url: Secret,
}

async fn create_portal_link(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<WorkspaceId>,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<PortalLinkInput>,
) -> ApiResult<Created<PortalLink>> {
    Ok(Created(PortalLink { url: services.accounts.create_portal_link(&operator, &id, &input, key.as_ref()).await? }))
}

async fn list_keys(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<WorkspaceId>,
    Paging(page): Paging<ApiKeyId>,
) -> ApiResult<Json<Page<ApiKey>>> {
    Ok(Json(services.accounts.api_keys(&services.accounts.caller_in(&operator, &id).await?, page).await?))
}

async fn create_key(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<WorkspaceId>,
    Idempotency(key): Idempotency,
    JsonBody(input): JsonBody<IssuedKeyInput>,
) -> ApiResult<Created<NewApiKey>> {
    Ok(Created(services.accounts.create_api_key_in(&operator, &id, input, key.as_ref()).await?))
}

async fn revoke_key(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<WorkspaceId>,
    Id(key): Id<ApiKeyId>,
) -> ApiResult<NoContent> {
    services.accounts.revoke_api_key(&services.accounts.caller_in(&operator, &id).await?, key).await?;
    Ok(NoContent)
}

// A membership, spelled as the operator's other routes are.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Member {
    id: MemberId,
    email: Email,
    role: Role,
    created_at: Timestamp,
}

async fn list_members(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<WorkspaceId>,
    Paging(page): Paging<MemberId>,
) -> ApiResult<Json<Page<Member>>> {
    let members = services.accounts.memberships(&services.accounts.caller_in(&operator, &id).await?, page).await?;
    Ok(Json(members.map(|Membership { id, email, role, created_at }| Member { id, email, role, created_at })))
}

async fn remove_member(
    State(services): State<Shared>,
    AsOperator(operator): AsOperator,
    Id(id): Id<WorkspaceId>,
    Id(member): Id<MemberId>,
) -> ApiResult<NoContent> {
    services.accounts.remove_member(&services.accounts.caller_in(&operator, &id).await?, member).await?;
    Ok(NoContent)
}
