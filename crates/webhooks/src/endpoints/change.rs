//! Editing, pausing, enabling and deleting.

use bson::{Document, doc};
use carteiro_accounts::Caller;
use carteiro_model::{Endpoint, EndpointId, EndpointInput, OnField, Reason, Timestamp};
use carteiro_store::{Result, to_bson, wakeups::Wake};

use super::{Chore, EndpointRecord, not_found, one_owned_by, records, take_hold};
use crate::Webhooks;

impl Webhooks {
    pub async fn update_endpoint(&self, caller: &Caller, id: EndpointId, input: &EndpointInput) -> Result<Endpoint> {
        caller.may_change_webhooks()?;
        // Each repeat means that another change went through, so this ends.
        loop {
            let before = self.owned_endpoint(caller, id).await?;
            let mut after = self.changed(caller, &before, input)?;
            let Some(update) = update(&before, &mut after, self.store.clock().now())? else {
                // Another request may have made this very change a moment ago.
                take_hold().await;
                return Ok(before.view());
            };
            let mut unchanged = one_owned_by(caller, id);
            unchanged.insert("revision", before.revision);
            if records(&self.store).update_one(unchanged, update).await?.matched_count == 1 {
                self.alert_holder(id).await;
                return Ok(after.view());
            }
        }
    }

    fn changed(&self, caller: &Caller, before: &EndpointRecord, input: &EndpointInput) -> Result<EndpointRecord> {
        let profile = &caller.workspace.profile;
        if input.secret.is_some() {
            return Err(Reason::Malformed { detail: "change it by rotating it".into() }.on("secret").into());
        }
        if let Some(name) = &input.environment
            && name.parse() != Ok(before.environment)
        {
            profile.environment(name).on("environment")?;
            return Err(Reason::Immutable.on("environment").into());
        }
        let mut after = before.clone();
        self.apply(input, profile, &mut after, Some(&before.events))?;
        Ok(after)
    }

    /// Its secrets go at once, and its deliveries follow in pages.
    pub async fn delete_endpoint(&self, caller: &Caller, id: EndpointId) -> Result<()> {
        caller.may_delete_webhooks()?;
        let update = doc! {
            "$set": { "chore": Chore::Purge, "enabled": false, "secret": null, "previousSecret": null, "headers": null },
        };
        if records(&self.store).update_one(one_owned_by(caller, id), update).await?.matched_count == 0 {
            return Err(not_found().into());
        }
        self.alert_holder(id).await;
        Ok(())
    }

    async fn alert_holder(&self, id: EndpointId) {
        take_hold().await;
        self.store.wakeups().announce(Wake::Queue { endpoints: vec![id], floor: self.store.clock().now() });
    }
}

/// Writes only what differs, since a worker keeps its lease in the same document. `None` when nothing does.
fn update(before: &EndpointRecord, after: &mut EndpointRecord, now: Timestamp) -> Result<Option<Document>> {
    let stored = to_bson(before)?;
    let mut set: Document =
        to_bson(after)?.into_iter().filter(|(name, value)| stored.get(name) != Some(value)).collect();
    if set.is_empty() {
        return Ok(None);
    }
    after.updated_at = now;
    set.extend(doc! { "updatedAt": now, "revision": before.revision + 1 });
    if before.enabled && !after.enabled {
        set.extend(doc! { "epoch": before.epoch + 1, "chore": Chore::Cancel });
    }
    let mut update = doc! { "$set": set };
    if !before.enabled && after.enabled {
        update.insert("$currentDate", doc! { "stamp": { "$type": "timestamp" } });
    }
    Ok(Some(update))
}
