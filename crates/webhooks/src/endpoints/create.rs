use carteiro_accounts::Caller;
use carteiro_model::{AuditAction, CreatedEndpoint, EndpointInput, Ordering, Reason, Refusals, Secret, limits, text};
use carteiro_net::EndpointUrl;
use carteiro_store::{Outdated, Result, Stamp, Transaction, idempotency::IdempotencyKey};

use super::{
    EndpointRecord, audit,
    fields::{InputKind, first_refusal},
    or_taken, owned_by, records,
};
use crate::{Webhooks, signing, templates};

/// For the routes on which an endpoint's name may be left out.
pub fn named_after_host(mut input: EndpointInput) -> EndpointInput {
    if text::given(input.name.as_deref()).is_none() {
        let url = EndpointUrl::inspect(input.url.as_deref().unwrap_or_default());
        // With no host, any name will do: it is the URL that will be refused.
        let host = url.as_ref().map_or("endpoint", EndpointUrl::host);
        input.name = Some(host.chars().take(limits::NAME_LENGTH).collect());
    }
    input
}

impl Webhooks {
    pub async fn create_endpoint(
        &self,
        caller: &Caller,
        input: &EndpointInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<CreatedEndpoint> {
        caller.may_change_webhooks()?;
        let claim = key.map(|key| key.claim(Some(&caller.workspace.id), "create endpoint", input)).transpose()?;
        let create =
            |mut transaction: Transaction| async move { self.write_endpoint(&mut transaction, caller, input).await };
        self.store.transact_claimed(claim, create).await
    }

    /// Creates an endpoint as part of a larger change. It gets the events that the transaction records after it.
    pub async fn write_endpoint(
        &self,
        transaction: &mut Transaction,
        caller: &Caller,
        input: &EndpointInput,
    ) -> Result<CreatedEndpoint> {
        self.write_as(InputKind::Request, transaction, caller, input).await
    }

    pub(super) async fn write_as(
        &self,
        kind: InputKind,
        transaction: &mut Transaction,
        caller: &Caller,
        input: &EndpointInput,
    ) -> Result<CreatedEndpoint> {
        caller.may_change_webhooks()?;
        let mut refusals = Refusals::default();
        let (record, secret) = self.new_record(kind, caller, input, &mut refusals).await?;
        first_refusal(refusals)?;
        transaction.lock(&caller.workspace.id, "endpoints").await?;
        let records = records(&self.store);
        let count = records.count_documents(owned_by(caller)).session(transaction.session()).await?;
        if count >= limits::ENDPOINTS as u64 {
            return Err(Reason::TooManyEndpoints { max: limits::ENDPOINTS }.into());
        }
        templates::store(&self.store, transaction.session(), &record).await?;
        transaction.will_stamp().await?;
        records.insert_one(&record).session(transaction.session()).await.map_err(or_taken)?;
        let entry = caller.did(&self.store, AuditAction::EndpointCreated, record.id).named(&record.name);
        audit::write(transaction, &self.store, record.id, &[&entry]).await?;
        transaction.outdates(&caller.workspace.id, Outdated::Subscribers);
        Ok(CreatedEndpoint { endpoint: record.view(), secret })
    }

    /// What it returns may be stored only if it has added nothing to `refusals`.
    pub(super) async fn new_record(
        &self,
        kind: InputKind,
        caller: &Caller,
        input: &EndpointInput,
        refusals: &mut Refusals,
    ) -> Result<(EndpointRecord, Secret)> {
        if input.revision.is_some() {
            return Err(Reason::UnknownField.on("revision").into());
        }
        let profile = &caller.workspace.profile;
        let id = if let InputKind::Import(id) = kind { id } else { self.store.clock().new_id() };
        let secret = refusals.check("secret", signing::own_or_new(input.secret.as_ref(), profile));
        let secret = secret.unwrap_or_else(signing::generate_secret);
        let environment =
            input.environment.as_ref().and_then(|it| refusals.check("environment", profile.environment(it)));
        let mut record = EndpointRecord {
            id,
            workspace_id: caller.workspace.id.clone(),
            uid: None,
            name: String::new(),
            url: String::new(),
            events: Vec::new(),
            channels: Vec::new(),
            filter: None,
            template: None,
            template_summary: None,
            ordering: Ordering::None,
            was_ordered: false,
            metadata: None,
            enabled: true,
            environment: environment.unwrap_or_default(),
            disabled_reason: None,
            max_concurrency: limits::DEFAULT_CONCURRENCY,
            rate_limit: None,
            timeout_seconds: None,
            header_names: Vec::new(),
            headers: None,
            auth: None,
            auth_credentials: None,
            tls: None,
            tls_credentials: None,
            secret: Some(self.store.vault().seal(&secret, &id.to_bytes())?),
            previous_secret: None,
            overlap_ends: None,
            rotations: 0,
            updated_at: id.created_at(),
            revision: 0,
            epoch: 0,
            enabled_at: Stamp::ZERO,
            created_at: Some(Stamp::ZERO),
            cleanup: None,
            held_since: None,
            held_ms: 0,
            failing: None,
            is_released: false,
        };
        // Leaving one of these out is the same as sending it empty.
        let mut input = input.clone();
        input.name.get_or_insert_default();
        input.url.get_or_insert_default();
        input.events.get_or_insert_default();
        self.apply(&input, caller, &mut record, kind.valid_types(&input, None), refusals).await?;
        Ok((record, secret))
    }
}
