use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{EndpointId, OnField, Reason, Secret};
use carteiro_store::{Result, Transaction, idempotency::IdempotencyKey};

use super::{not_found, one_owned_by, records, take_hold};
use crate::{Webhooks, signing};

impl Webhooks {
    pub async fn secret(&self, caller: &Caller, id: EndpointId) -> Result<Secret> {
        caller.may_read_webhooks()?;
        let endpoint = self.owned_endpoint(caller, id).await?;
        if !caller.workspace.profile.secret_readable {
            return Err(Reason::SecretNotReadable.into());
        }
        endpoint.open_secret(self.store.vault())
    }

    /// Replaces the secret with `own`, or with a new one. The old one signs no later attempt.
    pub async fn rotate_secret(
        &self,
        caller: &Caller,
        id: EndpointId,
        own: Option<&Secret>,
        key: Option<&IdempotencyKey>,
    ) -> Result<Secret> {
        caller.may_change_webhooks()?;
        let endpoint = self.owned_endpoint(caller, id).await?;
        let claim = &key.map(|key| key.claim(Some(&caller.workspace.id), "rotate secret", &(id, own))).transpose()?;
        let fresh = &(signing::own_or_new(own).on("secret")?, endpoint.rotations);
        // The answer is remembered first and applied after, which keeps the endpoint out of the transaction. A replay
        // finishes what a crash interrupted, and the count keeps it from undoing a later rotation.
        let decide = |mut transaction: Transaction| async move {
            match transaction.replay(claim.as_ref()).await? {
                Some(first) => Ok((first, true)),
                None => Ok((transaction.commit_answer(claim.as_ref(), fresh.clone()).await?, false)),
            }
        };
        let ((secret, rotations), is_replay) = self.store.transact(decide).await?;
        let mut filter = one_owned_by(caller, id);
        if is_replay {
            filter.insert("rotations", rotations);
        }
        let sealed = self.store.vault().seal(&secret, &id.to_bytes())?;
        let update = doc! {
            "$set": { "secret": sealed, "updatedAt": self.store.clock().now() },
            "$inc": { "rotations": 1 },
        };
        if records(&self.store).update_one(filter, update).await?.matched_count == 0 && !is_replay {
            return Err(not_found().into());
        }
        take_hold().await;
        Ok(secret)
    }
}
