use std::ops::RangeInclusive;

use bson::{Bson, Document, doc};
use carteiro_model::EndpointId;
use carteiro_store::Partition;
use serde::{Deserialize, Serialize};

/// How the queue's indexes name an endpoint: by its id, with the byte that is its [`Partition`] moved to the front. A
/// worker's partitions are then one range of each index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct QueueKey(#[serde(with = "serde_bytes")] [u8; 16]);

impl QueueKey {
    pub fn of(endpoint: EndpointId) -> Self {
        Self(u128::from_be_bytes(endpoint.to_bytes()).rotate_right(8).to_be_bytes())
    }

    pub fn endpoint(self) -> EndpointId {
        EndpointId::from_bytes(u128::from_be_bytes(self.0).rotate_left(8).to_be_bytes())
    }

    /// Matches the endpoints of `partitions`.
    pub fn range(partitions: &RangeInclusive<Partition>) -> Document {
        let (mut first, mut last) = ([u8::MIN; 16], [u8::MAX; 16]);
        (first[0], last[0]) = (partitions.start().0, partitions.end().0);
        doc! { "$gte": Self(first), "$lte": Self(last) }
    }
}

impl From<QueueKey> for Bson {
    fn from(key: QueueKey) -> Self {
        carteiro_store::binary(key.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_begins_with_its_endpoints_partition() {
        let endpoint = EndpointId::from_bytes(std::array::from_fn(|at| at as u8 + 1));
        let key = QueueKey::of(endpoint);
        assert_eq!((key.endpoint(), Partition(key.0[0])), (endpoint, Partition::of_endpoint(endpoint)));
    }
}
