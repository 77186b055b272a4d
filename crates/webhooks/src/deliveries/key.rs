use bson::{Bson, Document, doc};
use carteiro_model::{DeliveryId, EndpointId, EventId};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A delivery's `_id`: its endpoint's id and then its own. An endpoint's log is thus a range of the `_id` index, in
/// order of time, and needs no index of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct DeliveryKey {
    pub endpoint: EndpointId,
    pub delivery: DeliveryId,
}

impl DeliveryKey {
    pub fn automatic(event: EventId, endpoint: EndpointId) -> Self {
        Self { endpoint, delivery: DeliveryId::automatic(event, endpoint) }
    }

    /// Matches an endpoint's deliveries from `from` up to, but not including, `before`.
    pub fn range(endpoint: EndpointId, from: DeliveryId, before: DeliveryId) -> Document {
        doc! { "$gte": Self { endpoint, delivery: from }, "$lt": Self { endpoint, delivery: before } }
    }

    fn to_bytes(self) -> [u8; 32] {
        let halves = [self.endpoint.to_bytes(), self.delivery.to_bytes()];
        std::array::from_fn(|at| halves[at / 16][at % 16])
    }
}

impl From<DeliveryKey> for Bson {
    fn from(key: DeliveryKey) -> Self {
        carteiro_store::binary(key.to_bytes())
    }
}

impl Serialize for DeliveryKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_bytes())
    }
}

impl<'de> Deserialize<'de> for DeliveryKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes: [u8; 32] = serde_bytes::deserialize(deserializer)?;
        let half = |start: usize| std::array::from_fn(|at| bytes[start + at]);
        Ok(Self { endpoint: EndpointId::from_bytes(half(0)), delivery: DeliveryId::from_bytes(half(16)) })
    }
}

/// A row of which only the key is wanted.
#[derive(Deserialize)]
pub(crate) struct KeyOnly {
    #[serde(rename = "_id")]
    pub key: DeliveryKey,
}
