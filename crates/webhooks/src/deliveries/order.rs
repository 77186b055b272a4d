//! Where a delivery to an ordered endpoint stands among the others.

use bson::Bson;
use carteiro_model::{EndpointId, Ordering};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Order {
    pub key: OrderingKey,
    /// It rises with each event of the workspace, in commit order.
    pub position: i64,
}

/// Deliveries with the same key are sent one at a time. It is a digest of the endpoint's id and the subject. Under
/// strict ordering the subject is left out, which is the only difference between the two kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct OrderingKey(#[serde(with = "serde_bytes")] [u8; 16]);

impl OrderingKey {
    /// `None` for a delivery that waits for no other.
    pub fn of(endpoint: EndpointId, ordering: Ordering, subject: Option<&str>) -> Option<Self> {
        let subject = match ordering {
            Ordering::None => return None,
            Ordering::Subject => subject?,
            Ordering::Strict => "",
        };
        let digest = Sha256::new().chain_update(endpoint.to_bytes()).chain_update(subject).finalize();
        Some(Self(std::array::from_fn(|at| digest[at])))
    }
}

impl From<OrderingKey> for Bson {
    fn from(key: OrderingKey) -> Self {
        carteiro_store::binary(key.0)
    }
}
