//! An application's endpoints.

mod fields;
pub(crate) mod headers;
pub(crate) mod secret;
pub(crate) mod sending;

use axum::{Json, extract::State, response::NoContent};
use carteiro_accounts::Caller;
use carteiro_api::answers::{Created, Upserted};
use carteiro_model::{Endpoint, EndpointId, EndpointInput, Reason};
use carteiro_store::{Error, idempotency::IdempotencyKey};
pub(crate) use fields::{EndpointIn, EndpointOut};

use crate::{
    Api,
    auth::InApp,
    error::{Answer, Failure},
    ids,
    input::{Fields, Key, Params},
    paging::{List, Order, Paging},
};

/// `name` is an id or a uid.
pub(crate) async fn find(api: &Api, caller: &Caller, name: &str) -> Answer<Endpoint> {
    Ok(match name.starts_with(ids::ENDPOINT) {
        true => api.webhooks.endpoint(caller, ids::endpoint(&caller.workspace.id, name)).await?,
        false => api.webhooks.endpoint_with_uid(caller, name).await?,
    })
}

impl InApp {
    pub async fn endpoint(&self, api: &Api) -> Answer<Endpoint> {
        find(api, &self.caller, &self.path.endpoint).await
    }
}

pub(crate) fn refused(error: Error) -> Failure {
    Failure::from(error).renamed("name", "description")
}

/// One page of `rows`, each of which is about one endpoint.
pub(crate) fn page<Row>(params: &Params, rows: Vec<(EndpointId, Row)>, id: impl Fn(&Row) -> &str) -> Answer<List<Row>> {
    let paging = Paging::<EndpointId>::parse(params, Order::Descending, |id| id.parse().ok())?;
    let page = paging.walk.page(rows, |(id, _)| *id).map(|(_, row)| row);
    let resume_after = page.next_cursor.and(page.data.last()).map(|row| id(row).to_owned());
    Ok(paging.list(page.data, id, resume_after))
}

/// Applies the change that `make` gives for the endpoint as it is. It repeats when another change gets in first.
async fn change<Input: Future<Output = Answer<EndpointInput>>>(
    api: &Api,
    app: &InApp,
    make: impl Fn(Endpoint) -> Input,
) -> Answer<Endpoint> {
    app.caller.may_change_webhooks()?;
    loop {
        let known = app.endpoint(api).await?;
        let (id, revision) = (known.id, Some(known.revision.into()));
        match api.webhooks.update_endpoint(&app.caller, id, &EndpointInput { revision, ..make(known).await? }).await {
            Err(Error::Refused(refusal)) if refusal.reason == Reason::StaleRevision => {}
            changed => return changed.map_err(refused),
        }
    }
}

async fn update(api: &Api, app: &InApp, fields: &EndpointIn) -> Answer<EndpointOut> {
    let make = async |known: Endpoint| {
        let mut input = fields.clone().into_input(Some(&known))?;
        if let (None, Some(url)) = (&input.headers, &input.url) {
            input.headers = headers::for_new_url(api, app, &known, url).await?;
        }
        Ok(input)
    };
    Ok(change(api, app, make).await?.into())
}

async fn add(api: &Api, app: &InApp, fields: EndpointIn, key: Option<&IdempotencyKey>) -> Answer<EndpointOut> {
    app.caller.may_change_webhooks()?;
    let input = fields.replacing().into_input(None)?;
    Ok(api.webhooks.create_endpoint(&app.caller, &input, key).await.map_err(refused)?.endpoint.into())
}

pub(crate) async fn list(State(api): State<Api>, app: InApp, params: Params) -> Answer<Json<List<EndpointOut>>> {
    let rows = api.webhooks.all_endpoints(&app.caller).await?.into_iter().map(|it| (it.id, EndpointOut::from(it)));
    Ok(Json(page(&params, rows.collect(), |endpoint| &endpoint.id)?))
}

pub(crate) async fn create(
    State(api): State<Api>,
    app: InApp,
    Key(key): Key,
    Fields(fields): Fields<EndpointIn>,
) -> Answer<Created<EndpointOut>> {
    Ok(Created(add(&api, &app, fields, key.as_ref()).await?))
}

pub(crate) async fn read(State(api): State<Api>, app: InApp) -> Answer<Json<EndpointOut>> {
    Ok(Json(app.endpoint(&api).await?.into()))
}

pub(crate) async fn put(
    State(api): State<Api>,
    app: InApp,
    Fields(mut fields): Fields<EndpointIn>,
) -> Answer<Upserted<EndpointOut>> {
    // The same request must find it again.
    if fields.uid.is_none() && !app.path.endpoint.starts_with(ids::ENDPOINT) {
        fields.uid = Some(Some(app.path.endpoint.clone()));
    }
    let fields = fields.replacing();
    let replaced = match update(&api, &app, &fields).await {
        Err(failure) if failure.is_not_found() => match add(&api, &app, fields.clone(), None).await {
            // Another request may have created it meanwhile.
            Err(failure) if failure.is_taken() => update(&api, &app, &fields).await.map_err(|_| failure)?,
            added => return Ok(Upserted { is_new: true, value: added? }),
        },
        replaced => replaced?,
    };
    Ok(Upserted { is_new: false, value: replaced })
}

pub(crate) async fn patch(
    State(api): State<Api>,
    app: InApp,
    Fields(fields): Fields<EndpointIn>,
) -> Answer<Json<EndpointOut>> {
    Ok(Json(update(&api, &app, &fields).await?))
}

pub(crate) async fn delete(State(api): State<Api>, app: InApp) -> Answer<NoContent> {
    api.webhooks.delete_endpoint(&app.caller, app.endpoint(&api).await?.id).await?;
    Ok(NoContent)
}
