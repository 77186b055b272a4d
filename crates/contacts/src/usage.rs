//! Counts a workspace's *active* contacts: the live ones that have signed in this month, by UTC.
//!
//! Only a contact's first sign-in of a month writes the count, so later ones never conflict over it.

use bson::{Document, doc};
use carteiro_accounts::{Caller, Workspace};
use carteiro_model::{Environment, Scope, Timestamp, WorkspaceId, profile::Aggregate};
use carteiro_outbox::NewEvent;
use carteiro_store::{Error, Result, Transaction};
use mongodb::{Collection, options::ReturnDocument};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::{Contacts, THRESHOLD_REACHED, USAGE, contact::ContactRecord};

/// Percentages of the limit. Each is announced once a month, whatever becomes of the count or the limit.
const THRESHOLDS: [i64; 2] = [80, 100];

#[derive(Deserialize)]
struct Tally {
    active: i64,
    /// The highest threshold announced so far.
    #[serde(default)]
    announced: i64,
}

#[derive(Serialize, ToSchema)]
pub struct Usage {
    pub month: String,
    pub active_contacts: i64,
    pub contact_limit: Option<u32>,
}

/// As in `2026-10`, so that months sort as text.
fn month(time: Timestamp) -> String {
    let date = time.calendar();
    format!("{:04}-{:02}", date.year(), u8::from(date.month()))
}

fn tally_of(workspace: &WorkspaceId, time: Timestamp) -> Document {
    doc! { "_id": format!("{workspace}/{}", month(time)) }
}

/// A later month counts too, since another server's clock may be ahead.
fn is_active(contact: &ContactRecord, now: Timestamp) -> bool {
    contact.last_signed_in_at.is_some_and(|last| month(last) >= month(now))
}

impl Contacts {
    fn tallies(&self) -> Collection<Tally> {
        self.store.collection(USAGE)
    }

    pub async fn usage(&self, caller: &Caller) -> Result<Usage> {
        caller.require(Scope::ContactsWrite)?;
        let (workspace, now) = (&caller.workspace, self.store.clock().now());
        let active_contacts =
            self.tallies().find_one(tally_of(&workspace.id, now)).await?.map_or(0, |tally| tally.active);
        Ok(Usage { month: month(now), active_contacts, contact_limit: workspace.plan.contact_limit })
    }

    /// For a contact that is signing in. Returns the events of the thresholds that this reaches.
    pub(crate) async fn count_active(
        &self,
        transaction: &mut Transaction,
        workspace: &Workspace,
        contact: &ContactRecord,
        now: Timestamp,
    ) -> Result<Vec<NewEvent>> {
        if contact.environment != Environment::Live || is_active(contact, now) {
            return Ok(Vec::new());
        }
        let (tallies, ours) = (self.tallies(), tally_of(&workspace.id, now));
        let one_more = doc! { "$inc": { "active": 1_i64 }, "$setOnInsert": { "workspaceId": &workspace.id } };
        let counted =
            tallies.find_one_and_update(ours.clone(), one_more).upsert(true).return_document(ReturnDocument::After);
        let tally =
            counted.session(transaction.session()).await?.ok_or_else(|| Error::fault("the tally is missing"))?;

        let is_reached = |percent: i64| {
            workspace.plan.contact_limit.is_some_and(|limit| tally.active * 100 >= i64::from(limit) * percent)
        };
        let reached: Vec<_> =
            THRESHOLDS.into_iter().filter(|&percent| percent > tally.announced && is_reached(percent)).collect();
        if let Some(highest) = reached.last() {
            tallies.update_one(ours, doc! { "$set": { "announced": highest } }).session(transaction.session()).await?;
        }
        let event = |percent| {
            let organization = Aggregate::new("organization", &workspace.id);
            NewEvent::about(&workspace.id, THRESHOLD_REACHED, organization, &json!({ "threshold": percent }))
        };
        reached.into_iter().map(event).collect()
    }

    /// For two contacts of one environment that turn out to be the same person.
    pub(crate) async fn count_as_one(
        &self,
        transaction: &mut Transaction,
        one: &ContactRecord,
        other: &ContactRecord,
    ) -> Result<()> {
        let now = self.store.clock().now();
        if one.environment == Environment::Live && is_active(one, now) && is_active(other, now) {
            let one_fewer = doc! { "$inc": { "active": -1_i64 } };
            self.tallies()
                .update_one(tally_of(&one.workspace_id, now), one_fewer)
                .session(transaction.session())
                .await?;
        }
        Ok(())
    }
}
