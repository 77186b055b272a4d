//! Taking an endpoint over from another sender. It keeps the id that it is given, and may name types that have been
//! archived.

use carteiro_accounts::Caller;
use carteiro_model::{EndpointId, EndpointInput, Refusals, Secret};
use carteiro_store::{Result, Transaction};

use super::fields::{InputKind, first_refusal};
use crate::Webhooks;

/// The fields of a change, and the secret if that differs.
fn as_change(input: &EndpointInput, current: Option<Secret>) -> (EndpointInput, Option<&Secret>) {
    (EndpointInput { secret: None, ..input.clone() }, input.secret.as_ref().filter(|it| Some(*it) != current.as_ref()))
}

impl Webhooks {
    /// Creates the endpoint, or gives it these fields and this secret if it exists.
    pub async fn import_endpoint(&self, caller: &Caller, id: EndpointId, input: &EndpointInput) -> Result<()> {
        let Some(known) = self.find_owned(caller, id).await? else {
            let create = |mut transaction: Transaction| async move {
                self.write_as(InputKind::Import(id), &mut transaction, caller, input).await.map(drop)
            };
            return self.store.transact(create).await;
        };
        let (change, secret) = as_change(input, known.open_secret(self.store.vault()).ok());
        self.update_as(InputKind::Import(id), caller, id, &change).await?;
        match secret {
            Some(secret) => self.rotate_secret(caller, id, Some(secret), None).await.map(drop),
            None => Ok(()),
        }
    }

    /// Refuses the fields that [`Webhooks::import_endpoint`] would, and stores nothing.
    pub async fn check_import(&self, caller: &Caller, id: EndpointId, input: &EndpointInput) -> Result<()> {
        caller.may_change_webhooks()?;
        let (kind, mut refusals) = (InputKind::Import(id), Refusals::default());
        match self.find_owned(caller, id).await? {
            Some(known) => _ = self.changed(kind, caller, &known, &as_change(input, None).0, &mut refusals).await?,
            None => _ = self.new_record(kind, caller, input, &mut refusals).await?,
        }
        Ok(first_refusal(refusals)?)
    }
}
