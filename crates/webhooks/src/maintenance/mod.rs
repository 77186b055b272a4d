//! Removes what is no longer needed: deleted endpoints, and the bodies of old events.

mod purge;
mod retention;

pub(crate) use purge::purge_page;
pub use purge::{PurgeProgress, purge_endpoints};
pub(crate) use retention::remove_old_events;
