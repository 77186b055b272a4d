use serde::{Deserialize, Serialize};

use crate::{RecoveryId, Timestamp, choice::choice};

choice! {
    RecoveryStatus {
        Running = "running",
        /// Every redelivery has been queued.
        Completed = "completed",
        /// Someone cancelled it, or the endpoint was switched off first.
        Cancelled = "cancelled",
    }
}

choice! {
    /// Which of its window's events a recovery sends.
    #[derive(Default)]
    Include {
        /// Those whose deliveries to the endpoint all failed or were cancelled.
        #[default]
        Failed = "failed",
        /// Also those that succeeded, and those that the endpoint was never sent.
        All = "all",
    }
}

/// What a recovery is to send.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecoveryPlan {
    /// The window, by the time of each event. Both ends are part of it.
    pub since: Timestamp,
    pub until: Option<Timestamp>,
    /// With none, every type that the endpoint subscribes to.
    pub event_types: Vec<String>,
    pub include: Include,
}

/// What a recovery would send if it started now.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
pub struct RecoveryCount {
    /// The events that it would queue again, and the pending ones that it would make due.
    pub count: u64,
    /// False if there were too many to count in a few seconds. There are then more than `count`.
    pub exact: bool,
}

/// Sends again the events of a window of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Recovery {
    pub id: RecoveryId,
    pub since: Timestamp,
    pub until: Option<Timestamp>,
    pub event_types: Vec<String>,
    pub include: Include,
    pub status: RecoveryStatus,
    /// Whether any of the deliveries that it made is still pending. Cancelling it cancels those too.
    pub sending: bool,
    /// The failed and cancelled deliveries to look at, or with `all` the events, once they have been counted.
    pub total: Option<u64>,
    pub examined: u64,
    /// Events that got a new delivery.
    pub redelivered: u64,
    /// Pending deliveries that were made due.
    pub hastened: u64,
    pub created_at: Timestamp,
}

impl Recovery {
    /// Whether cancelling it would change anything.
    pub fn is_active(&self) -> bool {
        self.status == RecoveryStatus::Running || (self.status == RecoveryStatus::Completed && self.sending)
    }
}
