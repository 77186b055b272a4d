//! The events of an organization, which is what their catalog calls a workspace. They have no environment.

use std::time::Duration;

use carteiro_model::{
    InvitationId, MemberId, RETENTION,
    profile::{Aggregate, Profile},
};
use carteiro_outbox::NewEvent;
use carteiro_store::{Result, Transaction};
use serde_json::json;

use crate::{Accounts, Workspace};

/// How long a membership or an invitation can be read after it has ended. That covers its events' retries, and then
/// their time in a delivery log.
pub(crate) const READABLE_FOR: Duration = Profile::RETRY_WINDOW.saturating_add(RETENTION);

pub(crate) enum Change {
    Created,
    Invited(InvitationId),
    RoleChanged(MemberId),
    Removed { member: MemberId, by_themselves: bool },
}

impl Accounts {
    pub(crate) async fn record(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        change: Change,
    ) -> Result<()> {
        let (event_type, aggregate, data) = match change {
            Change::Created => ("organization.created", Aggregate::new("organization", &workspace.id), json!({})),
            Change::Invited(id) => ("member.invited", Aggregate::new("invitation", id), json!({})),
            Change::RoleChanged(id) => ("member.role_changed", Aggregate::new("membership", id), json!({})),
            Change::Removed { member, by_themselves } => {
                let reason = if by_themselves { "left" } else { "removed" };
                ("member.removed", Aggregate::new("membership", member), json!({ "reason": reason }))
            }
        };
        // A registered type of the same name is the application's own, about its own members.
        if !workspace.profile.events.contains_key(event_type) {
            return Ok(());
        }
        let event = NewEvent::about(&workspace.id, event_type, aggregate, &data)?;
        self.outbox.record(transaction, &workspace.profile, &[event]).await
    }
}
