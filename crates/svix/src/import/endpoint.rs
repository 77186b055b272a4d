//! Copies an application's endpoints, with their secrets and their headers.

use std::collections::BTreeMap;

use anyhow::Result;
use carteiro_accounts::Caller;
use carteiro_api::input::parse_object;
use carteiro_model::{Endpoint, Reason, limits, text};
use carteiro_store::Error;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Import, Names, Report, source::Forbidden, unless_refused};
use crate::{
    endpoints::{
        EndpointIn,
        headers::{HeadersOut, is_same_origin},
        secret::SecretOut,
    },
    ids,
};

/// Only Svix's hosted service has them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Transformation {
    enabled: Option<bool>,
}

/// What the list of endpoints leaves out.
struct Details {
    secret: SecretOut,
    headers: HeadersOut,
    is_transformed: bool,
}

impl Import {
    /// `application` is its id at the source, and its name in the report.
    pub(super) async fn endpoints(
        &self,
        caller: &Caller,
        (application, subject): (&str, &str),
        rows: &[Box<RawValue>],
        report: &mut Report,
    ) -> Result<()> {
        let mut only_here = self.api.webhooks.all_endpoints(caller).await?;
        let mut count = only_here.len();
        for row in rows {
            let names = Names::of(row);
            let subject = format!("{subject}, {}", names.shown("endpoint"));
            let Some(details) = self.details(application, &names.id).await? else { continue };
            let own_id = ids::endpoint(&caller.workspace.id, &names.id);
            let by_uid = || only_here.iter().position(|it| it.uid.is_some() && it.uid == names.uid);
            let known = only_here.iter().position(|it| it.id == own_id).or_else(by_uid).map(|at| only_here.remove(at));

            let mut notes = Vec::new();
            let copy = async {
                let input = fields(row, details, known.as_ref(), &mut notes)?.replacing().into_input(None)?;
                let (webhooks, id) = (&self.api.webhooks, known.as_ref().map_or(own_id, |known| known.id));
                match self.is_dry_run {
                    true if known.is_none() && count >= limits::ENDPOINTS => {
                        Err(Reason::TooManyEndpoints { max: limits::ENDPOINTS }.into())
                    }
                    true => webhooks.check_import(caller, id, &input).await,
                    false => webhooks.import_endpoint(caller, id, &input).await,
                }
            };
            if unless_refused(copy.await, &subject, report)?.is_some() {
                report.endpoints += 1;
                count += usize::from(known.is_none());
                notes.into_iter().for_each(|note| report.omit(&subject, note));
            }
        }
        for endpoint in only_here {
            let subject = format!("{subject}, endpoint {}", ids::of_endpoint(endpoint.id));
            report.omit(&subject, "it is here and not at the source; if it was deleted there, delete it here too");
        }
        Ok(())
    }

    /// `None` if the endpoint has been deleted since it was listed.
    async fn details(&self, application: &str, endpoint: &str) -> Result<Option<Details>> {
        let path = |part| ["app", application, "endpoint", endpoint, part];
        let Some(secret) = self.source.get(&path("secret"), &[]).await? else { return Ok(None) };
        let headers = self.source.get(&path("headers"), &[]).await?.unwrap_or_default();
        let transformation: Transformation = match self.source.get(&path("transformation"), &[]).await {
            // The organisation's plan does not have them.
            Err(error) if error.is::<Forbidden>() => Transformation::default(),
            other => other?.unwrap_or_default(),
        };
        Ok(Some(Details { secret, headers, is_transformed: transformation.enabled == Some(true) }))
    }
}

/// Adds to `notes` the parts that it cannot carry over.
fn fields(
    row: &RawValue,
    details: Details,
    known: Option<&Endpoint>,
    notes: &mut Vec<String>,
) -> Result<EndpointIn, Error> {
    let mut fields: EndpointIn = parse_object(row.get())?;
    let description = fields.description.take().flatten().unwrap_or_default();
    let fitting: String =
        text::trim(&description).replace(char::is_control, " ").chars().take(limits::NAME_LENGTH).collect();
    if fitting != text::trim(&description) {
        notes.push(format!("its description was cut to one line of {} characters", limits::NAME_LENGTH));
    }
    let HeadersOut { headers, sensitive } = details.headers;
    let mut headers: BTreeMap<_, _> = headers.into_iter().map(|(name, value)| (name, Some(value))).collect();
    // A value that has been entered here since an earlier run stays, unless the endpoint has moved.
    let stays = known.filter(|known| is_same_origin(&known.url, fields.url.as_deref().unwrap_or_default()));
    for name in sensitive {
        match stays.is_some_and(|known| known.headers.keys().any(|stored| stored.eq_ignore_ascii_case(&name))) {
            true => _ = headers.insert(name, None),
            false => notes.push(format!("the source does not reveal its header {name}; enter that again")),
        }
    }
    if details.is_transformed {
        notes.push("its transformation was not copied, so it will get payloads as they are published".into());
    }
    (fields.description, fields.secret, fields.headers) =
        (Some(Some(fitting)), Some(details.secret.key), Some(headers));
    Ok(fields)
}
