use std::io;

use anyhow::{Context, Result, anyhow};
use carteiro_model::{Locale, Reason, WorkspaceId, text};
use carteiro_outbox::{EventInput, Reader};
use carteiro_store::Error;
use carteiro_webhooks::Publication;
use clap::Args;
use serde_json::value::RawValue;

use super::{data_dir::DataDir, samples};
use crate::services::Services;

#[derive(Args)]
pub struct Publish {
    /// A type of the workspace's catalog, such as invoice.paid
    #[arg(value_name = "TYPE")]
    event_type: String,
    /// A JSON object, or - to read one from standard input [default: the type's example]
    data: Option<String>,
    /// The workspace whose event it is [default: the one that `carteiro local` shows first]
    #[arg(long, value_name = "ID")]
    workspace: Option<WorkspaceId>,
    /// live or test [default: live]
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    #[command(flatten)]
    dir: DataDir,
}

impl Publish {
    /// Prints the event's id.
    pub async fn run(self) -> Result<()> {
        let given = self.given_data()?;
        let services = self.dir.services().await.with_context(|| self.dir.start_local_first())?;
        let leading = || samples::leading_workspace(&services, &self.dir.variables()?);
        let id = self.workspace.clone().map_or_else(leading, Ok)?;
        let workspace = services.accounts.workspace(&id).await.with_context(|| format!("--workspace {id}"))?;
        let (reader, event_type) = (Reader::of_operator(&workspace.profile, &id), text::trim(&self.event_type));
        let example = services.webhooks.event_types().entry(reader, event_type, Locale::English).await?;
        // A batched type's example is a whole batch.
        let example = example.filter(|entry| !entry.batched).map(|entry| entry.example);
        let input = EventInput {
            workspace_id: Some(id.to_string()),
            event_type: Some(event_type.into()),
            data: Some(given.or(example).map_or_else(|| RawValue::from_string("{}".into()), Ok)?),
            environment: self.environment,
            ..EventInput::default()
        };
        match services.publisher.publish(Publication::single(input, None)?).await {
            Err(Error::Refused(refusal)) if matches!(refusal.reason, Reason::UnknownEventType { .. }) => {
                return Err(unknown_type(&services, reader, &id, event_type).await?);
            }
            published => println!("{}", published?.concat()),
        }
        services.store.wakeups().flush().await;
        Ok(())
    }

    fn given_data(&self) -> Result<Option<Box<RawValue>>> {
        let text = match self.data.as_deref() {
            None => return Ok(None),
            Some("-") => io::read_to_string(io::stdin()).context("reading DATA from standard input")?,
            Some(text) => text.into(),
        };
        let fix = r#"DATA is not JSON; write an object in single quotes, such as '{"id":"in_1"}'"#;
        serde_json::from_str(text::trim(&text)).map(Some).context(fix)
    }
}

/// The error for it, which names some of the types that would do.
async fn unknown_type(services: &Services, reader: Reader<'_>, id: &WorkspaceId, name: &str) -> Result<anyhow::Error> {
    const NAMED: usize = 10;
    let (types, profile) =
        (services.webhooks.event_types().summaries(reader, Locale::English).await?, &reader.profile.name);
    let mut names: Vec<_> = types.iter().take(NAMED).map(|it| it.name.as_str()).collect();
    names.extend((types.len() > NAMED).then_some("and more"));
    let known = if names.is_empty() { "it has no types".into() } else { format!("it has {}", names.join(", ")) };
    Ok(anyhow!(
        "workspace {id} has no type {name:?} ({known}); register it with PUT /v1/admin/profiles/{profile}/event-types/{name}, \
         or name another --workspace"
    ))
}
