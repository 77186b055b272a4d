use std::time::Duration;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{AuditAction, EndpointId, OnField, Reason, Secret};
use carteiro_store::{Result, idempotency::IdempotencyKey};

use super::{not_found, one_owned_by, write_change};
use crate::{Webhooks, signing};

impl Webhooks {
    pub async fn secret(&self, caller: &Caller, id: EndpointId) -> Result<Secret> {
        caller.may_read_secrets()?;
        let endpoint = self.owned_endpoint(caller, id).await?;
        if !caller.workspace.profile.secret_readable {
            return Err(Reason::SecretNotReadable.into());
        }
        endpoint.open_secret(self.store.vault())
    }

    /// Replaces the secret with `own`, or with a new one. The old one signs too for the profile's overlap, if any.
    pub async fn rotate_secret(
        &self,
        caller: &Caller,
        id: EndpointId,
        own: Option<&Secret>,
        key: Option<&IdempotencyKey>,
    ) -> Result<Secret> {
        self.rotate_secret_with_overlap(caller, id, own, caller.workspace.profile.rotation_overlap, key).await
    }

    /// With no `overlap`, the old secret stops signing at once.
    pub async fn rotate_secret_with_overlap(
        &self,
        caller: &Caller,
        id: EndpointId,
        own: Option<&Secret>,
        overlap: Option<Duration>,
        key: Option<&IdempotencyKey>,
    ) -> Result<Secret> {
        caller.may_change_webhooks()?;
        let endpoint = self.owned_endpoint(caller, id).await?;
        let claim = key.map(|key| key.claim(Some(&caller.workspace.id), "rotate secret", &(id, own))).transpose()?;
        let fresh = &(signing::own_or_new(own, &caller.workspace.profile).on("secret")?, endpoint.rotations);
        // No transaction may write the endpoint, so the new secret is first stored as the key's answer, and then
        // applied. If we crash in between, a replay applies it. The count of rotations keeps a replay from undoing a
        // later one.
        let (secret, rotations) = self.store.transact_claimed(claim, |_| async { Ok(fresh.clone()) }).await?;
        let is_replay = (&secret, rotations) != (&fresh.0, fresh.1);
        let mut filter = one_owned_by(caller, id);
        if is_replay {
            filter.insert("rotations", rotations);
        }
        let (vault, now) = (self.store.vault(), self.store.clock().now());
        let mut set = doc! {
            "secret": vault.seal(&secret, &id.to_bytes())?,
            "updatedAt": now,
            "revision": { "$add": ["$revision", 1] },
            "rotations": { "$add": ["$rotations", 1] },
        };
        // An old secret that cannot be opened would stop every delivery for the whole overlap.
        match overlap.zip(endpoint.open_secret(vault).ok()) {
            None => set.extend(doc! { "previousSecret": null, "overlapEnds": null }),
            // Sending the same secret again must not cut the old one's overlap short.
            Some((_, current)) if current == secret => {}
            Some((overlap, _)) => set.extend(doc! { "previousSecret": "$secret", "overlapEnds": now + overlap }),
        }
        let entry = caller.did(&self.store, AuditAction::SecretRotated, id).named(&endpoint.name).changing(["secret"]);
        match write_change(&self.store, caller, filter, set, (id, entry)).await? {
            Some(change) => change.propagated().await,
            // The first request has applied it, perhaps only a moment ago.
            None if is_replay => self.store.propagate(&caller.workspace.id).await?,
            None => return Err(not_found().into()),
        }
        Ok(secret)
    }
}
