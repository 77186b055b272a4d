//! What a receiver has got of batched types.

use std::time::Duration;

use serde_json::Value;

use crate::{Receiver, json::text};

/// The longest that a receipt waits for its batch.
pub const WAIT: Duration = Duration::from_secs(10);

/// The entries of each batch that has arrived, in the order in which the batches were made.
pub fn batches(receiver: &Receiver) -> Vec<Vec<Value>> {
    let mut events: Vec<_> = receiver.received().iter().map(|request| request.json()).collect();
    events.sort_by_key(|event| text(&event["id"]));
    let entries = |event: &Value| {
        assert_eq!(event["data"]["count"], event["data"]["events"].as_array().unwrap().len());
        event["data"]["events"].as_array().unwrap().clone()
    };
    events.iter().map(entries).collect()
}

pub fn sizes(receiver: &Receiver) -> Vec<usize> {
    batches(receiver).iter().map(Vec::len).collect()
}
