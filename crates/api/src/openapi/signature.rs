//! What each of a handler's inputs, and its answer, says about its route.

use axum::{Extension, Json, body::Body, extract::State, http::HeaderMap, response::NoContent};
use carteiro_model::limits;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Operation;
use crate::{
    ApiResult,
    answers::{Accepted, AcceptedOrDryRun, Created, OPEN_METRICS, OpenMetrics, SVG, Svg, Upserted},
    auth::{AsOperator, InWorkspace, MayMeasure, MayPublish, WORKSPACE_HEADER},
    client::ClientAddress,
    input::{
        IDEMPOTENCY_HEADER, Id, Idempotency, JsonBody, NamedProfile, Paging, PagingFields, Query, TRACE_HEADER,
        TraceParent,
    },
};

pub trait Signature<Inputs> {
    fn describe(operation: &mut Operation);
}

pub trait Described {
    fn describe(_: &mut Operation) {}
}

macro_rules! signatures {
    ($(($($input:ident),*))+) => {
        $(impl<Handler, Answer, $($input: Described),*> Signature<($($input,)*)> for Handler
        where
            Handler: Fn($($input),*) -> Answer,
            Answer: Future<Output: Described>,
        {
            fn describe(operation: &mut Operation) {
                $($input::describe(operation);)*
                Answer::Output::describe(operation);
            }
        })+
    };
}

signatures! { () (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) }

macro_rules! described {
    ($([$($generics:tt)*] $type:ty => |$operation:ident| $body:expr,)+) => {
        $(impl<$($generics)*> Described for $type {
            fn describe($operation: &mut Operation) {
                $body
            }
        })+
    };
}

impl<T> Described for State<T> {}
impl<T> Described for Extension<T> {}
impl Described for Body {}
impl Described for HeaderMap {}

impl Operation {
    fn takes_keys(&mut self, keys: &'static [&'static str]) {
        self.keys = keys;
        self.refusals.extend([401, 403, 429]);
    }

    fn takes_header(&mut self, name: &str, description: &str, refusals: &[u16]) {
        let schema = json!({ "type": "string" });
        self.parameters.push(json!({ "name": name, "in": "header", "description": description, "schema": schema }));
        self.refusals.extend(refusals);
    }

    fn takes_query<Fields: ToSchema>(&mut self) {
        self.refer_to::<Fields>();
        let fields = self.schemas.remove(&*Fields::name()).unwrap_or_default();
        for (name, field) in fields["properties"].as_object().into_iter().flatten() {
            let schema = match (name.as_str(), field.get("oneOf").and_then(Value::as_array)) {
                ("limit", _) => json!({ "type": "integer", "minimum": 1, "maximum": limits::PAGE }),
                (_, Some(choices)) => choices.iter().find(|choice| choice["type"] != "null").cloned().into(),
                _ if field["type"][0] == "boolean" => json!({ "type": "boolean" }),
                _ => json!({ "type": "string" }),
            };
            self.parameters.push(json!({ "name": name, "in": "query", "schema": schema }));
        }
        self.refusals.insert(422);
    }
}

described! {
    [] AsOperator => |it| it.takes_keys(&["operatorKey"]),
    [] MayPublish => |it| {
        it.takes_keys(&["publishKey", "operatorKey"]);
        it.refusals.insert(404);
    },
    [] MayMeasure => |it| it.takes_keys(&["metricsKey", "operatorKey"]),
    [] InWorkspace => |it| {
        it.takes_keys(&["apiKey", "operatorKey"]);
        it.takes_header(WORKSPACE_HEADER, "With an operator key: the workspace to act in.", &[404, 422]);
    },
    [] Idempotency => |it| it.takes_header(IDEMPOTENCY_HEADER, "For 24 hours, a repeat gets the first answer.", &[400, 422]),
    [] TraceParent => |it| it.takes_header(TRACE_HEADER, "Joins the event's spans to your own trace.", &[]),
    [] ClientAddress => |it| it.refusals.extend([403, 404, 429]),
    [] NamedProfile => |it| it.refusals.extend([404]),
    [T] Id<T> => |it| it.refusals.extend([404, 422]),
    [T] Paging<T> => |it| it.takes_query::<PagingFields>(),
    [T: ToSchema] Query<T> => |it| it.takes_query::<T>(),
    [T: ToSchema] JsonBody<T> => |it| it.takes::<T>(),

    [T: Described] ApiResult<T> => |it| {
        T::describe(it);
        it.refusals.extend([500, 503].into_iter().chain((it.method != "get").then_some(409)));
    },
    [T: ToSchema] Json<T> => |it| it.answers_json::<T>(200, "OK"),
    [T: ToSchema] Created<T> => |it| it.answers_json::<T>(201, "Created"),
    [T: ToSchema] Accepted<T> => |it| it.answers_json::<T>(202, "Stored durably, and carried out in the background"),
    [T: ToSchema] Upserted<T> => |it| {
        it.answers_json::<T>(200, "Updated");
        it.answers_json::<T>(201, "Created");
    },
    [T: ToSchema, Estimate: ToSchema] AcceptedOrDryRun<T, Estimate> => |it| {
        it.answers_json::<Estimate>(200, "With `dryRun`: what it would do");
        Accepted::<T>::describe(it);
    },
    [] NoContent => |it| it.answers(204, "Done", None),
    [] Svg => |it| it.answers(200, "An image", Some((SVG, json!({ "type": "string" })))),
    [] OpenMetrics => |it| it.answers(200, "The metrics", Some((OPEN_METRICS, json!({ "type": "string" })))),
}
