//! Copies event types, applications and endpoints from a server that has Svix's API.
//!
//! Applications keep their ids, and an endpoint's id here follows from its id there. Running it again therefore finds
//! what it made, and brings that up to date. It never deletes.

mod endpoint;
mod report;
mod source;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use anyhow::{Context, Result};
use carteiro_accounts::{Caller, WorkspaceChange};
use carteiro_api::{Shared, input::parse_object};
use carteiro_model::{OnField, Reason, Walk, WorkspaceId, profile::Profile};
use carteiro_operator::Operator;
use carteiro_outbox::TypeName;
use carteiro_store::Error;
use futures_util::{StreamExt, stream};
pub use report::{Omission, Report};
use serde::Deserialize;
use serde_json::value::RawValue;
pub use source::Source;

use crate::{
    Api,
    applications::ApplicationIn,
    error::Failure,
    event_types::{self, EventTypeIn, TypeFields},
};

/// Most of an application's time is spent waiting, for the other server and for changes to reach every process here.
const APPLICATIONS_AT_ONCE: usize = 8;
const WORKSPACES_IN_A_PAGE: usize = 1_000;
const NO_API: &str = "--url does not have Svix's API under /api/v1";

pub struct Import {
    api: Api,
    operator: Operator,
    source: Source,
    /// It reads and checks everything, and stores nothing.
    is_dry_run: bool,
}

/// What names a row in the report.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Names {
    id: String,
    uid: Option<String>,
    name: String,
}

impl Names {
    fn of(row: &RawValue) -> Self {
        serde_json::from_str(row.get()).unwrap_or_default()
    }

    fn shown(&self, kind: &str) -> String {
        self.uid.as_ref().map_or_else(|| format!("{kind} {}", self.id), |uid| format!("{kind} {} ({uid})", self.id))
    }
}

/// A refusal is noted in the report, and the import goes on. Any other error ends it.
fn unless_refused<T>(outcome: carteiro_store::Result<T>, subject: &str, report: &mut Report) -> Result<Option<T>> {
    match outcome {
        Err(Error::Refused(refusal)) => {
            report.omit(subject, format!("left out, since {}", Failure::from(refusal).refusal));
            Ok(None)
        }
        other => Ok(Some(other?)),
    }
}

impl Import {
    pub fn new(services: &Shared, profile: Arc<Profile>, source: Source, is_dry_run: bool) -> Self {
        Self { api: Api::new(services, profile), operator: Operator::of_this_process(), source, is_dry_run }
    }

    /// `progress` gets how many event types and applications are done, and how many there are. After an error, `report`
    /// has what was done until then.
    pub async fn run(&self, report: &mut Report, progress: impl Fn(usize, usize)) -> Result<()> {
        let whole = [("include_archived", "true"), ("with_content", "true")];
        let types = self.source.list(&["event-type"], &whole).await?.context(NO_API)?;
        let applications = self.source.list(&["app"], &[]).await?.context(NO_API)?;
        let freed = self.free_moved_uids(&applications).await?;
        // One type at a time, since changes to a catalog conflict.
        let copied_types = stream::iter(&types).then(|row| self.event_type(row));
        let copied =
            stream::iter(&applications).map(|row| self.application(row, &freed)).buffered(APPLICATIONS_AT_ONCE);
        let (mut parts, total) =
            (std::pin::pin!(copied_types.chain(copied).enumerate()), types.len() + applications.len());
        progress(0, total);
        while let Some((index, part)) = parts.next().await {
            report.add(part?);
            progress(index + 1, total);
        }
        Ok(())
    }

    async fn event_type(&self, row: &RawValue) -> Result<Report> {
        let (Self { api, operator, .. }, name, mut report) = (self, Names::of(row).name, Report::default());
        let copy = async {
            let fields = parse_object::<EventTypeIn>(row.get())?.over(TypeFields::default());
            let name: TypeName = name.parse().on("name")?;
            let known = event_types::find(api, operator, &name).await?;
            match self.is_dry_run {
                true => event_types::checked(api, &name, &fields, known.as_ref()).await.map(drop),
                false => event_types::save(api, operator, &name, &fields, known).await.map(drop),
            }
        };
        let is_copied = unless_refused(copy.await, &format!("event type {name}"), &mut report)?.is_some();
        Ok(Report { event_types: is_copied.into(), ..report })
    }

    async fn application(&self, row: &RawValue, freed: &HashSet<String>) -> Result<Report> {
        let (names, mut report) = (Names::of(row), Report::default());
        let subject = names.shown("application");
        let Some(endpoints) = self.source.list(&["app", &names.id, "endpoint"], &[]).await? else { return Ok(report) };
        let with_endpoints = format!("{subject}, with its endpoints");
        if let Some(caller) = unless_refused(self.workspace(&names, row, freed).await, &with_endpoints, &mut report)? {
            report.applications = 1;
            self.endpoints(&caller, (&names.id, &subject), &endpoints, &mut report).await?;
        }
        Ok(report)
    }

    /// Takes its uid from each workspace whose application has another now, since a second application may have been
    /// given the old one. Returns those uids.
    async fn free_moved_uids(&self, applications: &[Box<RawValue>]) -> Result<HashSet<String>> {
        let (accounts, operator, mut freed) = (&self.api.accounts, &self.operator, HashSet::new());
        let at_source: HashMap<_, _> =
            applications.iter().map(|row| Names::of(row)).map(|it| (it.id, it.uid)).collect();
        let mut walk = Walk { after: None, is_descending: false, limit: WORKSPACES_IN_A_PAGE };
        loop {
            let page = accounts.walk_workspaces(operator, &self.api.profile, &walk).await?;
            for workspace in page.data {
                if workspace.uid.is_some()
                    && at_source.get(workspace.id.as_str()).is_some_and(|uid| *uid != workspace.uid)
                {
                    if !self.is_dry_run {
                        let no_uid = WorkspaceChange { uid: Some(None), ..WorkspaceChange::default() };
                        accounts.change_workspace(operator, &workspace.id, &no_uid).await?;
                    }
                    freed.extend(workspace.uid);
                }
            }
            let Some(cursor) = page.next_cursor else { return Ok(freed) };
            walk.after = Some(cursor.parse()?);
        }
    }

    /// Creates or updates the workspace that has the application's id. It never takes over one that only has its uid,
    /// which may be another customer's.
    async fn workspace(
        &self,
        names: &Names,
        row: &RawValue,
        freed: &HashSet<String>,
    ) -> carteiro_store::Result<Caller> {
        let (accounts, operator, profile) = (&self.api.accounts, &self.operator, &*self.api.profile);
        let (id, mut fields): (WorkspaceId, _) =
            (names.id.parse().on("id")?, parse_object::<ApplicationIn>(row.get())?.replacement()?);
        match &names.uid {
            Some(uid) if self.is_dry_run && freed.contains(uid) => fields.uid = None,
            Some(uid) => {
                if let Some(other) = accounts.workspace_named(profile, uid).await?.filter(|it| it.id != id) {
                    let detail = format!("application {} has it here; delete that one, or change its uid", other.id);
                    return Err(Reason::Malformed { detail }.on("uid").into());
                }
            }
            None => {}
        }
        match accounts.workspace_named(profile, id.as_str()).await?.filter(|known| known.id == id) {
            _ if self.is_dry_run => return accounts.check_workspace(operator, (profile, &id), &fields).await,
            Some(_) => accounts.change_workspace(operator, &id, &fields).await?,
            None => _ = accounts.add_ownerless_workspace(operator, (profile, &id), &fields, None).await?,
        }
        accounts.caller_in(operator, &id).await
    }
}
