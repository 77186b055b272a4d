use carteiro_accounts::Workspace;
use carteiro_model::{OnField, Reason, Refusal, limits};
use carteiro_outbox::{EventInput, NewEvent, SearchKey, workspaces_of};
use carteiro_store::{
    Result,
    idempotency::{Claim, IdempotencyKey},
};
use carteiro_traces::PublishSpan;

/// The events of one request, which are mostly accepted or refused together.
pub struct Publication {
    pub(super) events: Vec<NewEvent>,
    /// For each event, the claim of its own `idempotencyKey`.
    pub(super) event_claims: Vec<Option<Claim>>,
    /// For each event, what finds it by its own key or by the request's.
    pub(super) search_keys: Vec<Vec<SearchKey>>,
    /// The claim of the request's `Idempotency-Key`.
    pub(super) claim: Option<Claim>,
    /// For each event, the span that it is published in. It is empty while traces are off.
    traceparents: Vec<Option<String>>,
    /// A workspace that fails this counts as unknown.
    workspace_check: Option<WorkspaceCheck>,
    kind: Kind,
}

type WorkspaceCheck = Box<dyn Fn(&Workspace) -> bool + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Single,
    /// A refusal names its event by index.
    Batch,
    /// Each event is accepted or refused by itself. All of them have keys.
    Independent,
}

impl Publication {
    pub fn single(input: EventInput, key: Option<&IdempotencyKey>) -> Result<Self> {
        Self::new(vec![input], key, Kind::Single)
    }

    /// For an event that may have [options](carteiro_outbox::EventOptions). If it repeats a `uid`, it is refused as
    /// taken.
    pub fn of_event(event: NewEvent, key: Option<&IdempotencyKey>) -> Result<Self> {
        let (mut this, workspace) = (Self::empty(Kind::Single), Some(&event.workspace));
        let uid = event.options.as_ref().and_then(|options| options.uid.as_deref());
        let once = uid.map(IdempotencyKey::parse).transpose().on("uid")?.map(IdempotencyKey::without_replay);
        this.event_claims.push(once.map(|once| once.claim(workspace, "event uid", &())).transpose()?);
        let of_key = key.map(|key| SearchKey::idempotency(key.expose()));
        this.search_keys.push(uid.map(SearchKey::uid).into_iter().chain(of_key).collect());
        this.claim = key.map(|key| key.claim(workspace, "publish", &event)).transpose()?;
        this.events.push(event);
        Ok(this)
    }

    /// For a caller that has remembered which workspace a name stands for. The publisher reads the workspace anyway, so
    /// it can tell at no cost whether that still holds.
    pub fn only_to(self, is_meant: impl Fn(&Workspace) -> bool + Send + Sync + 'static) -> Self {
        Self { workspace_check: Some(Box::new(is_meant)), ..self }
    }

    pub(super) fn is_meant_for(&self, workspace: &Workspace) -> bool {
        self.workspace_check.as_ref().is_none_or(|is_meant| is_meant(workspace))
    }

    pub fn batch(inputs: Vec<EventInput>, key: Option<&IdempotencyKey>) -> Result<Self> {
        Self::check_batch_length(inputs.len())?;
        Self::new(inputs, key, Kind::Batch)
    }

    pub fn check_batch_length(length: usize) -> Result<(), Refusal> {
        if length > limits::BATCH_EVENTS {
            return Err(Reason::TooLarge { limit: format!("{} events", limits::BATCH_EVENTS) }.on("events"));
        }
        Ok(())
    }

    fn empty(kind: Kind) -> Self {
        let (events, event_claims, search_keys, traceparents) = Default::default();
        Self { events, event_claims, search_keys, claim: None, traceparents, workspace_check: None, kind }
    }

    fn new(inputs: Vec<EventInput>, key: Option<&IdempotencyKey>, kind: Kind) -> Result<Self> {
        let (mut this, mut event_keys) = (Self::empty(kind), Vec::new());
        for (index, input) in inputs.into_iter().enumerate() {
            event_keys.extend(key.map(|_| input.idempotency_key.clone()));
            let (event, event_key) = parse(input).map_err(|refusal| this.at(index, refusal))?;
            this.push(event, event_key, key)?;
        }
        if let Some(key) = key {
            let workspaces = workspaces_of(&this.events);
            let claim = key.claim(None, "publish", &(kind == Kind::Batch, &this.events, event_keys))?;
            this.claim = Some(claim.about(workspaces.first().filter(|_| workspaces.len() == 1)));
        }
        Ok(this)
    }

    /// Each event comes with its key, and with the span that it is to be published in.
    pub(super) fn independent(events: Vec<(NewEvent, IdempotencyKey, Option<String>)>) -> Result<Self> {
        let mut this = Self::empty(Kind::Independent);
        for (event, key, traceparent) in events {
            this.push(event, Some(key), None)?;
            this.traceparents.extend(carteiro_traces::is_on().then_some(traceparent));
        }
        Ok(this)
    }

    fn push(
        &mut self,
        event: NewEvent,
        own: Option<IdempotencyKey>,
        of_request: Option<&IdempotencyKey>,
    ) -> Result<()> {
        self.search_keys.push(own.iter().chain(of_request).map(|key| SearchKey::idempotency(key.expose())).collect());
        self.event_claims.push(own.map(|key| key.claim(Some(&event.workspace), "event", &event)).transpose()?);
        self.events.push(event);
        Ok(())
    }

    /// Joins its events to the publisher's own span.
    pub fn in_trace(mut self, traceparent: Option<String>) -> Self {
        if carteiro_traces::is_on() {
            self.traceparents = vec![traceparent; self.events.len()];
        }
        self
    }

    /// One for each event, or none while traces are off. From now on each event has that span's `traceparent`.
    pub(super) fn start_spans(&mut self) -> Vec<PublishSpan> {
        let start = |(index, event): (usize, &NewEvent)| {
            PublishSpan::start(self.traceparent(index), &event.workspace, &event.event_type)
        };
        let spans: Vec<_> = self.events.iter().enumerate().map_while(start).collect();
        self.traceparents = spans.iter().map(PublishSpan::traceparent).collect();
        spans
    }

    pub(super) fn traceparent(&self, index: usize) -> Option<&str> {
        self.traceparents.get(index)?.as_deref()
    }

    pub(super) fn is_independent(&self) -> bool {
        self.kind == Kind::Independent
    }

    pub(super) fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.claim.iter().chain(self.event_claims.iter().flatten())
    }

    pub(super) fn has_key(&self) -> bool {
        self.claims().next().is_some()
    }

    /// Names the event that was refused.
    pub(super) fn at(&self, index: usize, refusal: Refusal) -> Refusal {
        if self.kind == Kind::Batch { refusal.within(&format!("events[{index}]")) } else { refusal }
    }
}

pub(super) fn parse(mut input: EventInput) -> Result<(NewEvent, Option<IdempotencyKey>), Refusal> {
    let key = input.idempotency_key.take().as_deref().map(IdempotencyKey::parse).transpose().on("idempotencyKey")?;
    Ok((NewEvent::parse(input)?, key))
}
