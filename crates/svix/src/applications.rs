//! Applications, each of which is a workspace of the API's profile.

use axum::{Json, extract::State, response::NoContent};
use carteiro_accounts::{ListedWorkspace, WorkspaceChange};
use carteiro_api::answers::Upserted;
use carteiro_model::{
    Reason, Refusal, Timestamp, WorkspaceId,
    metadata::Metadata,
    text::{self, present},
};
use carteiro_operator::Operator;
use carteiro_store::idempotency::IdempotencyKey;
use serde::{Deserialize, Serialize};

use crate::{
    Api,
    auth::{AsOperator, InApp},
    error::{Answer, Failure},
    ids,
    input::{Fields, Key, Params, Path, either},
    paging::{List, Order, Paging},
};

/// In a PATCH, `null` clears a field and leaving it out keeps it.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct ApplicationIn {
    name: Option<String>,
    #[serde(deserialize_with = "present")]
    uid: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    metadata: Option<Option<Metadata>>,
    #[serde(deserialize_with = "present")]
    throttle_rate: Option<Option<i64>>,
    /// The older name of that.
    #[serde(deserialize_with = "present")]
    rate_limit: Option<Option<i64>>,
}

impl ApplicationIn {
    pub fn uid(&self) -> Option<&str> {
        self.uid.as_ref()?.as_deref().map(text::trim)
    }

    fn change(self) -> Result<WorkspaceChange, Refusal> {
        let uid = self.uid.map(|uid| ids::uid(uid.as_deref(), ids::APPLICATION, "uid")).transpose()?;
        let rate_limit = either(self.throttle_rate, self.rate_limit);
        Ok(WorkspaceChange { name: self.name, uid, metadata: self.metadata, rate_limit })
    }

    /// What is left out is cleared.
    pub fn replacement(self) -> Result<WorkspaceChange, Refusal> {
        let WorkspaceChange { name, uid, metadata, rate_limit } = self.change()?;
        let (uid, metadata, rate_limit) = (uid.or(Some(None)), metadata.or(Some(None)), rate_limit.or(Some(None)));
        Ok(WorkspaceChange { name: Some(name.unwrap_or_default()), uid, metadata, rate_limit })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ApplicationOut {
    id: WorkspaceId,
    uid: Option<String>,
    name: String,
    metadata: Metadata,
    throttle_rate: Option<u32>,
    rate_limit: Option<u32>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl From<ListedWorkspace> for ApplicationOut {
    fn from(
        ListedWorkspace { id, uid, name, metadata, rate_limit, created_at, updated_at, .. }: ListedWorkspace,
    ) -> Self {
        Self { id, uid, name, metadata, throttle_rate: rate_limit, rate_limit, created_at, updated_at }
    }
}

pub(crate) fn not_found() -> Failure {
    Reason::not_found("application").into()
}

/// `name` is an id or a uid.
pub(crate) async fn find(api: &Api, name: &str) -> Answer<ListedWorkspace> {
    api.accounts.workspace_named(&api.profile, name).await?.ok_or_else(not_found)
}

async fn add(
    api: &Api,
    operator: &Operator,
    fields: &WorkspaceChange,
    key: Option<&IdempotencyKey>,
) -> Answer<ListedWorkspace> {
    let id = ids::new_application(api.store.clock())?;
    find(api, api.accounts.add_ownerless_workspace(operator, (&api.profile, &id), fields, key).await?.as_str()).await
}

/// Returns the application that has the uid of `fields` as it is, or else creates it.
async fn find_or_add(
    api: &Api,
    operator: &Operator,
    fields: &WorkspaceChange,
    key: Option<&IdempotencyKey>,
) -> Answer<Upserted<ListedWorkspace>> {
    match (add(api, operator, fields, key).await, &fields.uid) {
        (Err(failure), Some(Some(uid))) if failure.refusal == Reason::Taken.on("uid") => {
            Ok(Upserted { is_new: false, value: find(api, uid).await? })
        }
        (added, _) => Ok(Upserted { is_new: true, value: added? }),
    }
}

/// For a message or a portal's request, which may carry the application to create if the path names none.
pub(crate) async fn named_or_carried(
    api: &Api,
    operator: &Operator,
    name: &str,
    carried: Option<ApplicationIn>,
) -> Answer<WorkspaceId> {
    if let Some(known) = api.accounts.workspace_named(&api.profile, name).await? {
        return Ok(known.id);
    }
    let carried = carried.ok_or_else(not_found)?;
    if carried.uid() != Some(name) {
        return Err(Reason::Malformed { detail: "it must be the one in the path".into() }.on("application.uid").into());
    }
    let added = async { find_or_add(api, operator, &carried.replacement()?, None).await };
    let within = |failure: Failure| match failure.refusal.field {
        Some(_) => failure.refusal.within("application").into(),
        None => failure,
    };
    Ok(added.await.map_err(within)?.value.id)
}

fn shown(Upserted { is_new, value }: Upserted<ListedWorkspace>) -> Upserted<ApplicationOut> {
    Upserted { is_new, value: value.into() }
}

pub(crate) async fn list(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    params: Params,
) -> Answer<Json<List<ApplicationOut>>> {
    for kind in ["no", "disabled", "svix_play"] {
        params.refuse(&format!("exclude_apps_with_{kind}_endpoints"))?;
    }
    let paging = Paging::parse(&params, Order::Ascending, |id| id.parse().ok())?;
    let page = api.accounts.walk_workspaces(&operator, &api.profile, &paging.walk).await?.map(ApplicationOut::from);
    Ok(Json(paging.list(page.data, |application| application.id.as_str(), page.next_cursor)))
}

pub(crate) async fn create(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    params: Params,
    Key(key): Key,
    Fields(input): Fields<ApplicationIn>,
) -> Answer<Upserted<ApplicationOut>> {
    let (fields, key) = (input.replacement()?, key.as_ref());
    Ok(shown(match params.flag("get_if_exists", false)? {
        true => find_or_add(&api, &operator, &fields, key).await?,
        false => Upserted { is_new: true, value: add(&api, &operator, &fields, key).await? },
    }))
}

pub(crate) async fn read(State(api): State<Api>, app: InApp) -> Answer<Json<ApplicationOut>> {
    Ok(Json(find(&api, app.caller.workspace.id.as_str()).await?.into()))
}

pub(crate) async fn put(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    Path { app: name, .. }: Path,
    Fields(mut input): Fields<ApplicationIn>,
) -> Answer<Upserted<ApplicationOut>> {
    let known = api.accounts.workspace_named(&api.profile, &name).await?;
    // The same request must find it again.
    if input.uid.is_none()
        && !name.starts_with(ids::APPLICATION)
        && known.as_ref().is_none_or(|it| it.id.as_str() != name)
    {
        input.uid = Some(Some(name.clone()));
    }
    let fields = input.replacement()?;
    let known = match known {
        Some(known) => known,
        None => match add(&api, &operator, &fields, None).await {
            // Another request may have created it meanwhile.
            Err(failure) if failure.is_taken() => find(&api, &name).await.map_err(|_| failure)?,
            added => return Ok(shown(Upserted { is_new: true, value: added? })),
        },
    };
    Ok(shown(Upserted { is_new: false, value: change(&api, &operator, &known.id, &fields).await? }))
}

pub(crate) async fn patch(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    path: Path,
    Fields(input): Fields<ApplicationIn>,
) -> Answer<Json<ApplicationOut>> {
    Ok(Json(change(&api, &operator, &find(&api, &path.app).await?.id, &input.change()?).await?.into()))
}

async fn change(api: &Api, operator: &Operator, id: &WorkspaceId, change: &WorkspaceChange) -> Answer<ListedWorkspace> {
    api.accounts.change_workspace(operator, id, change).await?;
    find(api, id.as_str()).await
}

pub(crate) async fn delete(State(api): State<Api>, AsOperator(operator): AsOperator, path: Path) -> Answer<NoContent> {
    api.accounts.delete_workspace(&operator, &find(&api, &path.app).await?.id).await?;
    Ok(NoContent)
}
