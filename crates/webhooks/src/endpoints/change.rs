//! Editing, pausing, enabling and deleting.

use bson::{Bson, Document, doc};
use carteiro_accounts::Caller;
use carteiro_model::{
    AuditAction, Endpoint, EndpointId, EndpointInput, OnField, Ordering, Reason, Refusals, Timestamp,
};
use carteiro_store::{Result, Unpropagated, to_bson, wakeups::Wake};

use super::{
    Cleanup, EndpointRecord,
    fields::{InputKind, first_refusal},
    former_rules, not_found, one_owned_by, write_change,
};
use crate::{Webhooks, queue::reminders, templates};

impl Webhooks {
    pub async fn update_endpoint(&self, caller: &Caller, id: EndpointId, input: &EndpointInput) -> Result<Endpoint> {
        self.update_as(InputKind::Request, caller, id, input).await
    }

    pub(super) async fn update_as(
        &self,
        kind: InputKind,
        caller: &Caller,
        id: EndpointId,
        input: &EndpointInput,
    ) -> Result<Endpoint> {
        caller.may_change_webhooks()?;
        // It repeats only when another change got in first.
        loop {
            let before = self.owned_endpoint(caller, id).await?;
            if input.revision.is_some_and(|read| read != i64::from(before.revision)) {
                return Err(Reason::StaleRevision.on("revision").into());
            }
            let mut refusals = Refusals::default();
            let mut after = self.changed(kind, caller, &before, input, &mut refusals).await?;
            first_refusal(refusals)?;
            let Some(update) = update(&before, &mut after, self.store.clock().now())? else {
                // Another request may have made this very change a moment ago, and still be waiting for it to spread.
                return self.store.propagate(&caller.workspace.id).await.map(|()| before.view());
            };
            if after.template_summary != before.template_summary {
                templates::store(&self.store, &mut self.store.client().start_session().await?, &after).await?;
            }
            let mut unchanged = one_owned_by(caller, id);
            unchanged.insert("revision", before.revision);
            let entry = caller.did(&self.store, AuditAction::EndpointUpdated, id).named(&after.name);
            let entry = entry.changing(changed_fields(&before, &after));
            let entry = entry.with_any("enabled", (before.enabled != after.enabled).then_some(after.enabled));
            if let Some(change) = write_change(&self.store, caller, unchanged, update, (id, entry)).await? {
                self.wake_after(change, id).await;
                // So that a sweep finds the deliveries that no longer have to wait, if that wake-up is lost.
                if before.ordering != Ordering::None && after.ordering == Ordering::None {
                    reminders::make_due(&self.store, id, None).await?;
                }
                return Ok(after.view());
            }
        }
    }

    /// What it returns may be stored only if it has added nothing to `refusals`.
    pub(super) async fn changed(
        &self,
        kind: InputKind,
        caller: &Caller,
        before: &EndpointRecord,
        input: &EndpointInput,
        refusals: &mut Refusals,
    ) -> Result<EndpointRecord> {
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
        self.apply(input, caller, &mut after, kind.valid_types(input, Some(&before.events)), refusals).await?;
        Ok(after)
    }

    /// Removes its secrets at once. A worker then removes its deliveries in pages.
    pub async fn delete_endpoint(&self, caller: &Caller, id: EndpointId) -> Result<()> {
        caller.may_delete_webhooks()?;
        let name = self.owned_endpoint(caller, id).await?.name;
        let entry = caller.did(&self.store, AuditAction::EndpointDeleted, id).named(&name);
        let mut set = doc! { "chore": Cleanup::Purge, "enabled": false };
        set.extend(
            ["uid", "secret", "previousSecret", "headers", "authCredentials", "tlsCredentials"]
                .map(|name| (name.into(), Bson::Null)),
        );
        let change = write_change(&self.store, caller, one_owned_by(caller, id), set, (id, entry)).await?;
        self.wake_after(change.ok_or_else(not_found)?, id).await;
        Ok(())
    }

    /// The change may have left a cleanup. A worker that was woken sooner could still have the old endpoint cached.
    async fn wake_after(&self, change: Unpropagated<()>, id: EndpointId) {
        change.propagated().await;
        self.store.wakeups().announce(Wake::queue(vec![id], self.store.clock().now()));
    }
}

/// By the names that they have in a request.
fn changed_fields(before: &EndpointRecord, after: &EndpointRecord) -> impl Iterator<Item = &'static str> {
    let fields = [
        ("uid", before.uid != after.uid),
        ("name", before.name != after.name),
        ("url", before.url != after.url),
        ("events", before.events != after.events),
        ("channels", before.channels != after.channels),
        ("filter", before.filter != after.filter),
        ("template", before.template != after.template),
        ("ordering", before.ordering != after.ordering),
        ("enabled", before.enabled != after.enabled),
        ("maxConcurrency", before.max_concurrency != after.max_concurrency),
        ("rateLimit", before.rate_limit != after.rate_limit),
        ("timeoutSeconds", before.timeout_seconds != after.timeout_seconds),
        ("headers", before.headers != after.headers),
        ("auth", before.client_settings().auth != after.client_settings().auth),
        ("tls", before.tls_credentials != after.tls_credentials),
        ("metadata", before.metadata != after.metadata),
    ];
    fields.into_iter().filter_map(|(name, has_changed)| has_changed.then_some(name))
}

/// A `$set` stage that writes only what differs, since a worker keeps its failure record in the same document. `None` when
/// nothing does.
fn update(before: &EndpointRecord, after: &mut EndpointRecord, now: Timestamp) -> Result<Option<Document>> {
    let stored = to_bson(before)?;
    let changed = to_bson(after)?.into_iter().filter(|(name, value)| stored.get(name) != Some(value));
    // In a pipeline, a name such as "$secret" would be read as a field.
    let mut set: Document = changed.map(|(name, value)| (name, doc! { "$literal": value }.into())).collect();
    if set.is_empty() {
        return Ok(None);
    }
    (after.updated_at, after.revision) = (now, before.revision + 1);
    set.extend(doc! { "updatedAt": now, "revision": after.revision });
    if former_rules::FIELDS.iter().any(|field| set.contains_key(field)) {
        set.extend(former_rules::remember());
    }
    match (before.enabled, after.enabled) {
        (true, false) => set.extend(doc! { "epoch": before.epoch + 1, "chore": Cleanup::Cancel }),
        (false, true) => set.extend(doc! { "stamp": former_rules::NOW }),
        _ => {}
    }
    Ok(Some(set))
}
