use carteiro_model::profile::Profiles;

use super::{Reason::*, Route::*, *};

const TYPE: &str = "link.created";

fn at(time: u32) -> Stamp {
    Stamp(bson::Timestamp { time, increment: 0 })
}

fn profile(record_while_disabled: bool) -> Profile {
    Profile { record_while_disabled, ..Profile::clone(Profiles::built_in().get("shortn").unwrap()) }
}

/// An endpoint that was created at 10, on and subscribed to [`TYPE`], and then changed as the engine changes one.
#[derive(Clone)]
struct Endpoint {
    enabled: bool,
    events: Vec<String>,
    epoch: i32,
    enabled_at: Stamp,
    former: Vec<FormerRules>,
}

impl Endpoint {
    fn new() -> Self {
        Self { enabled: true, events: vec![TYPE.into()], epoch: 0, enabled_at: at(10), former: Vec::new() }
    }

    fn change(mut self, time: u32, enabled: bool, event_type: &str) -> Self {
        self.former.push(FormerRules {
            until: at(time),
            enabled: self.enabled,
            events: self.events,
            channels: Vec::new(),
            filter: None,
        });
        if self.former.len() > FORMER_RULES_KEPT {
            self.former.remove(0);
        }
        let enabled_at = if enabled && !self.enabled { at(time) } else { self.enabled_at };
        let epoch = self.epoch + i32::from(self.enabled && !enabled);
        Self { enabled, events: vec![event_type.into()], epoch, enabled_at, former: self.former }
    }

    fn rules(&self) -> Rules<'_> {
        let Self { enabled, ref events, epoch, enabled_at, ref former } = *self;
        Rules {
            enabled,
            events,
            selection: Selection::default(),
            environment: Environment::Live,
            epoch,
            created_at: at(10),
            enabled_at,
            former,
        }
    }

    fn route(&self, stage: Stage) -> Route {
        route(Event { event_type: TYPE, environment: None, content: None, stage }, self.rules(), &profile(false))
    }

    fn route_from(&self, time: u32) -> Route {
        self.route(Stage::Waiting { first: at(time), last: at(time) })
    }
}

#[test]
fn a_new_event_goes_to_an_enabled_subscriber_of_its_environment() {
    assert_eq!(Endpoint::new().route(Stage::Publishing), Deliver);
    assert_eq!(Endpoint::new().change(20, false, TYPE).route(Stage::Publishing), Skip(EndpointDisabled));
    assert_eq!(Endpoint::new().change(20, true, "other").route(Stage::Publishing), Skip(NotSubscribed));
    let test =
        Event { event_type: TYPE, environment: Some(Environment::Test), content: None, stage: Stage::Publishing };
    assert_eq!(route(test, Endpoint::new().rules(), &profile(false)), Skip(OtherEnvironment));
}

#[test]
fn an_event_that_waited_is_owed_exactly_if_the_endpoint_was_on_at_its_stamp() {
    let endpoint = Endpoint::new().change(20, false, TYPE).change(30, true, TYPE).change(40, false, TYPE);
    let endpoint = endpoint.change(50, true, TYPE);
    let (owed, missed) = (Cancel(EndpointDisabled), Skip(EndpointDisabled));
    assert_eq!(
        [10, 15, 20, 21, 30, 35, 45, 55].map(|time| endpoint.route_from(time)),
        [Skip(CreatedLater), owed, owed, missed, missed, owed, missed, Deliver]
    );
}

#[test]
fn an_event_that_waited_is_cancelled_if_its_type_has_been_dropped_since() {
    let dropped = Endpoint::new().change(20, true, "other");
    assert_eq!([15, 25].map(|time| dropped.route_from(time)), [Cancel(NotSubscribed), Skip(NotSubscribed)]);
    let taken_up_again = dropped.change(30, true, TYPE);
    assert_eq!([15, 25].map(|time| taken_up_again.route_from(time)), [Deliver; 2]);
}

#[test]
fn an_event_from_before_the_rules_that_are_kept_is_taken_to_be_owed() {
    let endpoint = (20..60).fold(Endpoint::new(), |endpoint, time| endpoint.change(time, false, "other"));
    assert_eq!([15, 58].map(|time| endpoint.route_from(time)), [Cancel(EndpointDisabled), Skip(NotSubscribed)]);
}

#[test]
fn a_batch_is_owed_if_any_entry_was_and_is_sent_if_its_last_entry_may_be() {
    let endpoint = Endpoint::new().change(20, false, TYPE).change(30, true, TYPE);
    let batch = |endpoint: &Endpoint, first, last| endpoint.route(Stage::Waiting { first: at(first), last: at(last) });
    assert_eq!(batch(&endpoint, 5, 35), Skip(CreatedLater));
    assert_eq!(batch(&endpoint, 15, 25), Cancel(EndpointDisabled));
    assert_eq!(batch(&endpoint, 22, 25), Skip(EndpointDisabled));
    assert_eq!(batch(&endpoint, 25, 35), Deliver);
    assert_eq!(batch(&endpoint.change(40, false, TYPE), 25, 45), Cancel(EndpointDisabled));
}

#[test]
fn a_profile_can_record_what_a_subscriber_misses_while_it_is_off() {
    let off = Endpoint::new().change(20, false, TYPE);
    for stage in [Stage::Publishing, Stage::Waiting { first: at(25), last: at(25) }] {
        let routed = |event_type| {
            route(Event { event_type, environment: None, content: None, stage }, off.rules(), &profile(true))
        };
        assert_eq!([routed(TYPE), routed("other")], [Cancel(EndpointDisabled), Skip(NotSubscribed)]);
    }
}

#[test]
fn a_queued_delivery_is_cancelled_by_a_pause_and_by_dropping_its_type_unless_it_was_requested() {
    let [automatic, requested] = [false, true].map(|was_requested| Stage::Queued { epoch: 0, was_requested });
    let dropped = Endpoint::new().change(20, true, "other");
    assert_eq!([dropped.route(automatic), dropped.route(requested)], [Cancel(NotSubscribed), Deliver]);
    let on_again = Endpoint::new().change(20, false, TYPE).change(30, true, TYPE);
    assert_eq!([on_again.route(automatic), on_again.route(requested)], [Cancel(EndpointDisabled); 2]);
}

#[test]
fn a_request_needs_only_that_the_endpoint_is_on() {
    assert_eq!(Endpoint::new().change(20, true, "other").route(Stage::Requested), Deliver);
    assert_eq!(Endpoint::new().change(20, false, TYPE).route(Stage::Requested), Skip(EndpointDisabled));
}

#[test]
fn channels_and_a_filter_narrow_a_subscription_and_only_a_filter_parses_the_data() {
    let (endpoint, eu) = (Endpoint::new(), [String::from("eu")]);
    let filter = StoredFilter::from(carteiro_payload::Filter::parse(r#"{"n":1}"#).unwrap());
    let routed = |selection, channels: &[String], data, stage| {
        let data = carteiro_payload::Json::new(data);
        let event = Event {
            event_type: TYPE,
            environment: None,
            content: Some(Content { channels, data: Some(&data) }),
            stage,
        };
        (route(event, Rules { selection, ..endpoint.rules() }, &profile(false)), data.is_parsed())
    };
    let (by_channel, by_both) =
        (Selection { channels: &eu, filter: None }, Selection { channels: &eu, filter: Some(&filter) });
    let queued = Stage::Queued { epoch: 0, was_requested: false };
    assert_eq!(routed(Selection::default(), &eu, "{}", Stage::Publishing), (Deliver, false));
    assert_eq!(routed(by_channel, &eu, "{}", Stage::Publishing), (Deliver, false));
    assert_eq!(routed(by_both, &[], r#"{"n":1}"#, Stage::Publishing), (Skip(OtherChannel), false));
    assert_eq!(routed(by_both, &eu, r#"{"n":1}"#, Stage::Publishing), (Deliver, true));
    assert_eq!(routed(by_both, &eu, r#"{"n":2}"#, Stage::Publishing), (Skip(Filtered), true));
    assert_eq!(routed(by_both, &eu, r#"{"n":2}"#, queued), (Cancel(Filtered), true));
    assert_eq!(routed(by_both, &[], r#"{"n":2}"#, Stage::Requested), (Deliver, false));
}
