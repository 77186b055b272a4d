//! Deliveries that someone asks for: tests, redeliveries and recoveries.

mod manual;
mod recovery;
mod recovery_page;

use carteiro_model::profile::Profile;
use carteiro_outbox::routing::{Event, Stage, route};
pub(crate) use recovery::{endpoints_recovering, remove_recoveries, table};
pub(crate) use recovery_page::{Step, advance};

use crate::{endpoints::EndpointRecord, queue::Recipient};

/// What routing says of sending an event of this type to the endpoint on request.
fn recipient(endpoint: &EndpointRecord, event_type: &str, profile: &Profile) -> Recipient {
    let event = Event { event_type, environment: None, stage: Stage::Requested };
    Recipient { endpoint: endpoint.id, epoch: endpoint.epoch, route: route(event, endpoint.rules(), profile) }
}
