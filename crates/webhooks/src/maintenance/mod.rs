//! Removes what is no longer needed: deleted endpoints, and whatever is past its retention.

mod body_expiry;
mod purge;
mod retention;
mod retention_change;

pub(crate) use body_expiry::erase_expired_bodies;
pub use purge::{PurgeProgress, purge_endpoints};
pub(crate) use purge::{purge_page, release};
pub(crate) use retention::remove_old_events;
pub(crate) use retention_change::apply_retention_changes;
