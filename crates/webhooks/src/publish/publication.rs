use carteiro_model::{OnField, Reason, Refusal, limits};
use carteiro_outbox::{EventInput, NewEvent, SearchKey, workspaces_of};
use carteiro_store::{
    Result,
    idempotency::{Claim, IdempotencyKey},
};

/// The events of one request, which are accepted or refused together.
pub struct Publication {
    pub(super) events: Vec<NewEvent>,
    /// For each event, the claim of its own `idempotencyKey`.
    pub(super) event_claims: Vec<Option<Claim>>,
    /// For each event, what finds it by its own key or by the request's.
    pub(super) search_keys: Vec<Vec<SearchKey>>,
    /// The claim of the request's `Idempotency-Key`.
    pub(super) claim: Option<Claim>,
    /// Whether a refusal names its event by index.
    is_batch: bool,
}

impl Publication {
    pub fn single(input: EventInput, key: Option<&IdempotencyKey>) -> Result<Self> {
        Self::new(vec![input], key, false)
    }

    pub fn batch(inputs: Vec<EventInput>, key: Option<&IdempotencyKey>) -> Result<Self> {
        Self::check_batch_length(inputs.len())?;
        Self::new(inputs, key, true)
    }

    pub fn check_batch_length(length: usize) -> Result<(), Refusal> {
        if length > limits::BATCH_EVENTS {
            return Err(Reason::TooLarge { limit: format!("{} events", limits::BATCH_EVENTS) }.on("events"));
        }
        Ok(())
    }

    fn new(inputs: Vec<EventInput>, key: Option<&IdempotencyKey>, is_batch: bool) -> Result<Self> {
        let mut this =
            Self { events: Vec::new(), event_claims: Vec::new(), search_keys: Vec::new(), claim: None, is_batch };
        let mut event_keys = Vec::new();
        for (index, mut input) in inputs.into_iter().enumerate() {
            let typed_key = input.idempotency_key.take();
            let event_key = typed_key.as_deref().map(IdempotencyKey::parse).transpose().on("idempotencyKey");
            let event_key = event_key.map_err(|refusal| this.at(index, refusal))?;
            let event = NewEvent::parse(input).map_err(|refusal| this.at(index, refusal))?;
            this.search_keys
                .push(event_key.iter().chain(key).map(|key| SearchKey::idempotency(key.expose())).collect());
            this.event_claims
                .push(event_key.map(|key| key.claim(Some(&event.workspace), "event", &event)).transpose()?);
            this.events.push(event);
            event_keys.push(typed_key);
        }
        if let Some(key) = key {
            let workspaces = workspaces_of(&this.events);
            let claim = key.claim(None, "publish", &(is_batch, &this.events, event_keys))?;
            this.claim = Some(claim.about(workspaces.first().filter(|_| workspaces.len() == 1)));
        }
        Ok(this)
    }

    pub(super) fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.claim.iter().chain(self.event_claims.iter().flatten())
    }

    pub(super) fn has_key(&self) -> bool {
        self.claims().next().is_some()
    }

    /// Names the event that was refused.
    pub(super) fn at(&self, index: usize, refusal: Refusal) -> Refusal {
        if self.is_batch { refusal.within(&format!("events[{index}]")) } else { refusal }
    }
}
