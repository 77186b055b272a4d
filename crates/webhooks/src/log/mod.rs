//! The two logs. The delivery log shows an endpoint's queued and finished deliveries as one list, and the event log
//! shows a workspace's events.
//!
//! A delivery is inserted among the finished ones before it is deleted from the queue. So each read here looks at the
//! queue first, and lets a finished delivery replace a queued one with the same key.

mod contents;
mod counts;
mod deliveries;
mod delivery;
mod entry;
mod event;
mod events;
pub(crate) mod health;
mod walks;

use carteiro_model::Reason;
pub use counts::DeliveryCounts;
pub(crate) use entry::LogEntry;
pub use walks::{Attempted, EventRef};

pub(crate) fn not_found() -> Reason {
    Reason::not_found("delivery")
}
