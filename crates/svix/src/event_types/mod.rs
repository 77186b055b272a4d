//! The event types of the API's profile.

mod fields;

use axum::{Json, extract::State, response::NoContent};
use carteiro_accounts::Caller;
use carteiro_api::answers::{Created, Upserted};
use carteiro_model::{OnField, Reason};
use carteiro_operator::Operator;
use carteiro_outbox::{EventTypeInput, EventTypeView, Expected, TypeName, Viewer};
use carteiro_store::{Error, Result};
pub(crate) use fields::{EventTypeIn, EventTypeOut, TypeFields};
use serde_json::value::RawValue;

use crate::{
    Api,
    auth::{Anyone, AsOperator},
    error::{Answer, Failure},
    input::{Fields, Key, Params, Path},
    paging::{List, Order, Paging},
};

/// Far more than a valid type needs, so that a schema which is too large is refused as such.
type Body = Fields<EventTypeIn, { 1024 * 1024 }>;

fn name_in(path: &Path) -> Result<TypeName, Reason> {
    path.event_type.parse().map_err(|_| Reason::not_found("event type"))
}

fn viewer<'a>(api: &'a Api, anyone: &'a Anyone) -> Result<Viewer<'a>> {
    Ok(match anyone {
        Anyone::Operator(operator) => Viewer::Operator(operator, &api.profile),
        Anyone::Guest(caller) => Viewer::Customer(api.webhooks.catalog_reader(caller)?),
    })
}

pub(crate) async fn find(api: &Api, operator: &Operator, name: &TypeName) -> Result<Option<EventTypeView>> {
    match api.webhooks.event_types().get(operator, &api.profile, name).await {
        Err(error) if error.is_not_found() => Ok(None),
        found => found.map(Some),
    }
}

pub(crate) async fn examples(api: &Api, caller: &Caller, name: &str) -> Answer<Vec<Box<RawValue>>> {
    let (viewer, name) = (Viewer::Customer(api.webhooks.catalog_reader(caller)?), name.parse().on("eventType")?);
    Ok(TypeFields::of(&api.webhooks.event_types().view(viewer, &name).await?).examples())
}

/// Svix never enforces a schema, so one that Carteiro cannot use, such as one with a `$ref` to a server, is still kept.
pub(crate) async fn checked(
    api: &Api,
    name: &TypeName,
    fields: &TypeFields,
    known: Option<&EventTypeView>,
) -> Result<EventTypeInput> {
    let check = async |shows_schema| {
        api.webhooks.event_types().check(&api.profile, name, fields.input(known, shows_schema)?).await
    };
    let is_of_schema = |error: &Error| matches!(error, Error::Refused(refusal) if refusal.field.as_ref().is_some_and(|it| it.starts_with("schema")));
    match check(true).await {
        Err(error) if is_of_schema(&error) => check(false).await.and(fields.input(known, false)),
        outcome => outcome.and(fields.input(known, true)),
    }
}

pub(crate) async fn save(
    api: &Api,
    operator: &Operator,
    name: &TypeName,
    fields: &TypeFields,
    known: Option<EventTypeView>,
) -> Result<EventTypeView> {
    // Saving an archived type brings it back for a moment, which a request that changes nothing should not do.
    let input = match known {
        Some(known) if TypeFields::of(&known) == *fields => return Ok(known),
        known => checked(api, name, fields, known.as_ref()).await?,
    };
    let (_, saved) = api.webhooks.event_types().put(operator, &api.profile, name, input, Expected::Anything).await?;
    archived_if(api, operator, name, fields, saved).await
}

async fn archived_if(
    api: &Api,
    operator: &Operator,
    name: &TypeName,
    fields: &TypeFields,
    saved: EventTypeView,
) -> Result<EventTypeView> {
    if !fields.archived {
        return Ok(saved);
    }
    api.webhooks.event_types().archive(operator, &api.profile, name).await?;
    api.webhooks.event_types().get(operator, &api.profile, name).await
}

fn refused(error: Error) -> Failure {
    Failure::from(error).renamed("metadata", "schemas").renamed("example", "schemas")
}

pub(crate) async fn list(State(api): State<Api>, anyone: Anyone, params: Params) -> Answer<Json<List<EventTypeOut>>> {
    let paging = Paging::parse(&params, Order::Ascending, |name| name.parse().ok())?;
    let (with_archived, with_schemas) = (params.flag("include_archived", false)?, params.flag("with_content", false)?);
    let page = api.webhooks.event_types().walk(viewer(&api, &anyone)?, with_archived, &paging.walk).await?;
    let page = page.map(|view| EventTypeOut::new(view, with_schemas));
    Ok(Json(paging.list(page.data, |row| &row.name, page.next_cursor)))
}

pub(crate) async fn create(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    Key(key): Key,
    Fields(input): Body,
) -> Answer<Created<EventTypeOut>> {
    let name: TypeName = input.name.as_deref().ok_or(Reason::Required).and_then(str::parse).on("name")?;
    input.description.as_ref().ok_or(Reason::Required).on("description")?;
    let (fields, types) = (input.over(TypeFields::default()), api.webhooks.event_types());
    let created = async {
        let input = checked(&api, &name, &fields, find(&api, &operator, &name).await?.as_ref()).await?;
        let created = types.create(&operator, &api.profile, &name, input, key.as_ref()).await?;
        archived_if(&api, &operator, &name, &fields, created).await
    };
    let created = created.await.map_err(|error| refused(error).with_code_if_taken("event_type_exists"))?;
    Ok(Created(EventTypeOut::new(created, true)))
}

pub(crate) async fn read(State(api): State<Api>, anyone: Anyone, path: Path) -> Answer<Json<EventTypeOut>> {
    Ok(Json(EventTypeOut::new(api.webhooks.event_types().view(viewer(&api, &anyone)?, &name_in(&path)?).await?, true)))
}

pub(crate) async fn put(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    path: Path,
    Fields(input): Body,
) -> Answer<Upserted<EventTypeOut>> {
    let name: TypeName = path.event_type.parse().on("name")?;
    input.description.as_ref().ok_or(Reason::Required).on("description")?;
    let known = find(&api, &operator, &name).await?;
    let (is_new, fields) = (known.is_none(), input.over(TypeFields::default()));
    Ok(Upserted {
        is_new,
        value: EventTypeOut::new(save(&api, &operator, &name, &fields, known).await.map_err(refused)?, true),
    })
}

pub(crate) async fn patch(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    path: Path,
    Fields(input): Body,
) -> Answer<Json<EventTypeOut>> {
    let name = name_in(&path)?;
    let known = api.webhooks.event_types().get(&operator, &api.profile, &name).await?;
    let fields = input.over(TypeFields::of(&known));
    Ok(Json(EventTypeOut::new(save(&api, &operator, &name, &fields, Some(known)).await.map_err(refused)?, true)))
}

pub(crate) async fn delete(
    State(api): State<Api>,
    AsOperator(operator): AsOperator,
    path: Path,
    params: Params,
) -> Answer<NoContent> {
    let (types, name) = (api.webhooks.event_types(), name_in(&path)?);
    match params.flag("expunge", false)? {
        true => types.delete(&operator, &api.profile, &name).await?,
        false => types.archive(&operator, &api.profile, &name).await?,
    }
    Ok(NoContent)
}
