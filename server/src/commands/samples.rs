//! The workspaces and event types that `carteiro local` makes, so that there is something to try.

use anyhow::Result;
use carteiro_accounts::{Member, WorkspaceInput};
use carteiro_model::{Reason, Role, WorkspaceId, profile::STANDARD_PROFILE, text::Email};
use carteiro_operator::Operator;
use carteiro_outbox::{EventTypeInput, Expected};
use carteiro_store::Error;

use crate::{
    services::Services,
    settings::{DEFAULT_PROFILE, Variables},
};

pub const OWNER: &str = "owner@example.com";
/// The sample that the first run offers to publish.
pub const FIRST_TYPE: &str = "invoice.paid";

/// Each name with the body of its PUT. The Portuguese and Spanish descriptions are model-written.
const EVENT_TYPES: &str = include_str!("samples.json");

/// Each profile has a workspace of its name. This is the one that `local` shows first, and that `listen` and `publish`
/// use unless they are told another: that of the profile which the operator has chosen or written, or else `standard`.
pub fn leading_workspace(services: &Services, variables: &Variables) -> Result<WorkspaceId> {
    let profiles = &services.settings.profiles;
    let own = profiles.names().find(|name| !profiles.is_built_in(name));
    Ok(variables.get(DEFAULT_PROFILE).or(own).unwrap_or(STANDARD_PROFILE).parse()?)
}

/// The sample owner of the workspace, which is made if it is missing. `None` while it is being deleted.
pub async fn owner_of(services: &Services, id: &WorkspaceId, profile: &str) -> Result<Option<Member>> {
    let accounts = &services.accounts;
    let input = WorkspaceInput {
        name: Some(id.to_string()),
        profile: Some(profile.into()),
        owner_email: Some(OWNER.into()),
        ..WorkspaceInput::default()
    };
    Ok(Some(match accounts.add_workspace(&Operator::of_this_process(), id, &input).await {
        Err(Error::Refused(refusal)) if refusal.reason == Reason::BeingDeleted => return Ok(None),
        Err(Error::Refused(_)) => accounts.set_member(id, &Email::parse(Some(OWNER))?, Role::Owner, None).await?,
        created => created?.owner,
    }))
}

/// Only for a `standard` that has never had a type, so that what the operator has changed or archived stays so.
pub async fn register_event_types(services: &Services) -> Result<()> {
    let (profile, event_types) = (services.settings.profiles.get(STANDARD_PROFILE)?, services.webhooks.event_types());
    if profile.events.is_empty() && event_types.revision(STANDARD_PROFILE).await? == 0 {
        for (name, input) in serde_json::from_str::<Vec<(String, EventTypeInput)>>(EVENT_TYPES)? {
            event_types.put(&Operator::of_this_process(), profile, &name.parse()?, input, Expected::Anything).await?;
        }
    }
    Ok(())
}
