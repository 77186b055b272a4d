//! A *visit* is a click on a link, or a scan of a QR code.
//!
//! ```text
//! redirect ─→ Redis Stream ─→ consumer ─→ analytics ─→ receipt ─→ acknowledgement
//! ```
//!
//! Each step can repeat, so each is keyed by an id that the redirect made. Nothing about the visitor is kept.

mod analytics;
mod consumer;
mod entry;
mod meters;
mod redirect;

pub use analytics::Stats;
pub(crate) use analytics::table;
pub(crate) use consumer::{PATIENCE, remove_unread};
pub(crate) use meters::Meters;
pub use redirect::{Answer, Visitor};

/// Its key in Redis.
const STREAM: &str = "visits";
