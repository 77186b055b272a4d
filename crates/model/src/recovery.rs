use serde::{Deserialize, Serialize};

use crate::{RecoveryId, Timestamp, choice::choice};

choice! {
    RecoveryStatus {
        Running = "running",
        /// Every redelivery has been queued.
        Completed = "completed",
        /// The endpoint was switched off first.
        Cancelled = "cancelled",
    }
}

/// Sends again what an endpoint has missed since some time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Recovery {
    pub id: RecoveryId,
    pub since: Timestamp,
    pub status: RecoveryStatus,
    /// The failed and cancelled deliveries to look at, once they have been counted.
    pub total: Option<u64>,
    pub examined: u64,
    /// Events that got a new delivery.
    pub redelivered: u64,
    /// Pending deliveries that were made due.
    pub hastened: u64,
    pub created_at: Timestamp,
}
