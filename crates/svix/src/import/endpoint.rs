//! Copies an application's endpoints, with their secrets and their headers.

use std::collections::BTreeMap;

use anyhow::Result;
use carteiro_accounts::Caller;
use carteiro_api::input::parse_object;
use carteiro_model::{Endpoint, EndpointInput, Reason, limits, profile::Profile, text};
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
        self.free_moved_endpoint_uids(caller, rows, &mut only_here).await?;
        for row in rows {
            let names = Names::of(row);
            let subject = format!("{subject}, {}", names.shown("endpoint"));
            let Some(details) = self.details(application, &names.id).await? else { continue };
            let own_id = ids::endpoint(&caller.workspace.id, &names.id);
            // This is one that was deleted there and made again, or that was made here first.
            let by_uid = || only_here.iter().position(|it| it.uid.is_some() && it.uid == names.uid);
            let known = only_here.iter().position(|it| it.id == own_id).or_else(by_uid).map(|at| only_here.remove(at));

            let mut notes = Vec::new();
            if let Some(known) = known.as_ref().filter(|known| known.id != own_id) {
                notes.push(format!(
                    "its id does not work here, since it replaces {}, which has its uid",
                    ids::of_endpoint(known.id)
                ));
            }
            let copy = async {
                let input = input(row, details, (&caller.workspace.profile, known.as_ref()), &mut notes)?;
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

    /// Takes its uid from each of `known` that has another at the source now, since a second endpoint may have been
    /// given the old one.
    async fn free_moved_endpoint_uids(
        &self,
        caller: &Caller,
        rows: &[Box<RawValue>],
        known: &mut [Endpoint],
    ) -> Result<()> {
        for Names { id, uid, .. } in rows.iter().map(|row| Names::of(row)) {
            let id = ids::endpoint(&caller.workspace.id, &id);
            if let Some(moved) = known.iter_mut().find(|it| it.id == id && it.uid.is_some() && it.uid != uid) {
                moved.uid = None;
                if !self.is_dry_run {
                    let no_uid = EndpointInput { uid: Some(None), ..EndpointInput::default() };
                    self.api.webhooks.update_endpoint(caller, id, &no_uid).await?;
                }
            }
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
fn input(
    row: &RawValue,
    details: Details,
    (profile, known): (&Profile, Option<&Endpoint>),
    notes: &mut Vec<String>,
) -> Result<EndpointInput, Error> {
    let mut fields: EndpointIn = parse_object(row.get())?;
    let description = fields.description.take().flatten().unwrap_or_default();
    let fitting: String =
        text::trim(&description).replace(char::is_control, " ").chars().take(limits::NAME_LENGTH).collect();
    if fitting != text::trim(&description) {
        notes.push(format!("its description was cut to one line of {} characters", limits::NAME_LENGTH));
    }
    (fields.description, fields.secret) = (Some(Some(fitting)), Some(details.secret.key));
    let (input, mut headers) = (fields.replacing().into_input(None)?, BTreeMap::new());
    for (name, value) in details.headers.headers {
        match profile.sets_header(&name) {
            true => notes.push(format!("its header {name} was left out, since Carteiro or HTTP itself sets that")),
            false => _ = headers.insert(name, Some(value)),
        }
    }
    // A value that has been entered here since an earlier run stays, unless the endpoint has moved.
    let stays = known.filter(|known| is_same_origin(&known.url, input.url.as_deref().unwrap_or_default()));
    for name in details.headers.sensitive {
        match stays.is_some_and(|known| known.headers.keys().any(|stored| stored.eq_ignore_ascii_case(&name))) {
            true => _ = headers.insert(name, None),
            false => notes.push(format!("the source does not reveal its header {name}; enter that again")),
        }
    }
    if details.is_transformed {
        notes.push("its transformation was not copied, so it will get payloads as they are published".into());
    }
    Ok(EndpointInput { headers: Some(headers), ..input })
}
