//! Deliveries that someone asks for: tests, redeliveries and recoveries.

mod manual;
mod recovery;
mod recovery_events;
mod recovery_page;
mod recovery_row;
mod test_event;

pub(crate) use recovery_page::{Step, advance};
pub(crate) use recovery_row::{endpoints_recovering, remove_recoveries, table};
