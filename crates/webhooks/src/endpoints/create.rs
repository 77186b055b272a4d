use carteiro_accounts::Caller;
use carteiro_model::{CreatedEndpoint, EndpointId, EndpointInput, OnField, Reason, Secret, limits};
use carteiro_store::{Result, Stamp, Transaction, idempotency::IdempotencyKey};

use super::{EndpointRecord, owned_by, records};
use crate::{Webhooks, signing};

impl Webhooks {
    pub async fn create_endpoint(
        &self,
        caller: &Caller,
        input: &EndpointInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<CreatedEndpoint> {
        caller.may_change_webhooks()?;
        let workspace = &caller.workspace.id;
        let claim = &key.map(|key| key.claim(Some(workspace), "create endpoint", input)).transpose()?;
        let (record, secret) = &self.new_record(caller, input)?;
        let create = |mut transaction: Transaction| async move {
            if let Some(first) = transaction.replay(claim.as_ref()).await? {
                return Ok(first);
            }
            transaction.lock(workspace, "endpoints").await?;
            let records = records(&self.store);
            let count = records.count_documents(owned_by(caller)).session(transaction.session()).await?;
            if count >= limits::ENDPOINTS as u64 {
                return Err(Reason::TooManyEndpoints { max: limits::ENDPOINTS }.into());
            }
            records.insert_one(record).session(transaction.session()).await?;
            let created = CreatedEndpoint { endpoint: record.clone().view(), secret: secret.clone() };
            transaction.commit_answer(claim.as_ref(), created).await
        };
        self.store.transact(create).await
    }

    fn new_record(&self, caller: &Caller, input: &EndpointInput) -> Result<(EndpointRecord, Secret)> {
        let profile = &caller.workspace.profile;
        let id: EndpointId = self.store.clock().new_id();
        let environment = input.environment.as_ref().map(|name| profile.environment(name)).transpose();
        let secret = signing::own_or_new(input.secret.as_ref()).on("secret")?;
        let mut record = EndpointRecord {
            id,
            workspace_id: caller.workspace.id.clone(),
            name: String::new(),
            url: String::new(),
            events: Vec::new(),
            enabled: true,
            environment: environment.on("environment")?.unwrap_or_default(),
            disabled_reason: None,
            max_concurrency: limits::DEFAULT_CONCURRENCY,
            rate_limit: None,
            header_names: Vec::new(),
            headers: None,
            secret: Some(self.store.vault().seal(&secret, &id.to_bytes())?),
            rotations: 0,
            updated_at: id.created_at(),
            revision: 0,
            epoch: 0,
            stamp: Stamp::ZERO,
            chore: None,
            held_since: None,
            held_ms: 0,
            failing: None,
            holder: None,
            lease_left_ms: None,
        };
        // Leaving one of these out is the same as sending it empty.
        let mut input = input.clone();
        input.name.get_or_insert_default();
        input.url.get_or_insert_default();
        input.events.get_or_insert_default();
        self.apply(&input, profile, &mut record)?;
        Ok((record, secret))
    }
}
