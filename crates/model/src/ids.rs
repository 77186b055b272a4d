//! Typed ids. All but a workspace's are 128 bits that begin with their time of creation, so they sort by age.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use uuid::Uuid;

use crate::{Ksuid, Reason, Timestamp};

macro_rules! id {
    ($(#[$meta:meta])* $name:ident, $prefix:literal) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u128);

        impl $name {
            pub const MIN: Self = Self(0);
            pub const MAX: Self = Self(u128::MAX);

            pub fn from_bytes(bytes: [u8; 16]) -> Self {
                Self(u128::from_be_bytes(bytes))
            }

            pub fn to_bytes(self) -> [u8; 16] {
                self.0.to_be_bytes()
            }

            /// The lowest id that could be made at `time`.
            pub fn first_at(time: Timestamp) -> Self {
                Self((time.millis() as u128) << TIME_SHIFT)
            }

            /// The next higher id, which is the cursor of a page that begins with this one.
            pub fn successor(self) -> Self {
                Self(self.0.saturating_add(1))
            }

            pub fn predecessor(self) -> Self {
                Self(self.0.saturating_sub(1))
            }

            pub fn created_at(self) -> Timestamp {
                Timestamp::from_millis((self.0 >> TIME_SHIFT) as i64)
            }
        }

        impl From<Uuid> for $name {
            fn from(uuid: Uuid) -> Self {
                Self(uuid.as_u128())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), Uuid::from_u128(self.0).simple())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = Reason;

            fn from_str(text: &str) -> Result<Self, Reason> {
                let digits = crate::text::trim(text).strip_prefix($prefix).ok_or(Reason::BadId)?;
                read_digits(digits).map(Self::from_bytes).ok_or(Reason::BadId)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    serializer.serialize_bytes(&self.to_bytes())
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
                } else {
                    deserializer.deserialize_bytes(IdBytes).map(Self::from_bytes)
                }
            }
        }

        #[cfg(not(target_family = "wasm"))]
        impl utoipa::ToSchema for $name {}

        #[cfg(not(target_family = "wasm"))]
        impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                crate::schema::text_like(concat!("^", $prefix, "[0-9a-f]{32}$"))
            }
        }

        #[cfg(feature = "bson")]
        impl From<$name> for bson::Bson {
            fn from(id: $name) -> Self {
                bson::Binary { subtype: bson::spec::BinarySubtype::Generic, bytes: id.to_bytes().into() }.into()
            }
        }
    };
}

/// A version 7 UUID keeps its milliseconds in the top 48 bits.
pub(crate) const TIME_SHIFT: u32 = 80;

/// They are a UUID, or a [`Ksuid`].
fn read_digits(digits: &str) -> Option<[u8; 16]> {
    Uuid::try_parse(digits).ok().map(Uuid::into_bytes).or_else(|| Ksuid::id_in(digits))
}

id!(EndpointId, "ep_");
id!(DeliveryId, "dlv_");
id!(
    /// A profile decides how receivers see it: see [`crate::profile::EventIdStyle`].
    EventId,
    "evt_"
);
id!(
    /// One text of one endpoint's template. It is a digest of the two, and says nothing of time.
    TemplateId,
    "tpl_"
);
id!(MemberId, "mem_");
id!(InvitationId, "inv_");
id!(ContactId, "con_");
id!(
    /// One sign-in of a contact.
    SessionId,
    "ses_"
);
id!(LinkId, "lnk_");
id!(TagId, "tag_");
id!(CampaignId, "cmp_");
id!(QrCodeId, "qr_");
id!(
    /// One click or scan.
    VisitId,
    "vis_"
);
id!(DomainId, "dom_");
id!(BioPageId, "bio_");
id!(ReportId, "rep_");
id!(ImportId, "imp_");
id!(ApiKeyId, "key_");
id!(OperatorKeyId, "okey_");
id!(RecoveryId, "rec_");
id!(ErasureId, "era_");
id!(AuditId, "aud_");
id!(NoticeId, "ntc_");
id!(
    /// One life of one worker process.
    WorkerId,
    "wrk_"
);

impl DeliveryId {
    /// The id of the delivery that fan-out makes. Deriving it lets a repeated fan-out collide with the first, and lets
    /// an event's deliveries be found without an index. Adding, unlike hashing, keeps them in the events' order.
    pub fn automatic(event: EventId, endpoint: EndpointId) -> Self {
        const RANDOM_BITS: u128 = (1 << 56) - 1;
        Self(event.0.wrapping_add(endpoint.0 & RANDOM_BITS))
    }
}

impl EventId {
    /// That of the style [`Ksuid`](crate::profile::EventIdStyle::Ksuid).
    pub const MESSAGE_PREFIX: &str = "msg_";

    pub fn as_uuid(self) -> Uuid {
        Uuid::from_u128(self.0)
    }

    /// Reads the id in any style that a receiver may have seen.
    pub fn parse_shown(text: &str) -> Result<Self, Reason> {
        let text = crate::text::trim(text);
        match text.strip_prefix(Self::MESSAGE_PREFIX) {
            Some(digits) => Ksuid::id_in(digits).map(Self::from_bytes).ok_or(Reason::BadId),
            None => text.parse().or_else(|reason| Uuid::try_parse(text).map(Self::from).map_err(|_| reason)),
        }
    }
}

struct IdBytes;

impl de::Visitor<'_> for IdBytes {
    type Value = [u8; 16];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("16 bytes")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        bytes.try_into().map_err(|_| E::invalid_length(bytes.len(), &self))
    }
}

/// Chosen by the operator's application, so that it needs no table of ids.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct WorkspaceId(Arc<str>);

impl WorkspaceId {
    /// The workspace that holds the operator's own endpoints. No typed text parses to it, so no request can name it.
    pub const OPERATOR: &str = "@operator";

    pub fn of_operator() -> Self {
        Self(Self::OPERATOR.into())
    }

    pub fn is_operators(&self) -> bool {
        self.as_str() == Self::OPERATOR
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for WorkspaceId {
    type Err = Reason;

    fn from_str(text: &str) -> Result<Self, Reason> {
        let text = crate::text::trim(text);
        crate::text::check_key(text).map(|()| Self(text.into()))
    }
}

/// For an id that was stored.
impl TryFrom<String> for WorkspaceId {
    type Error = Reason;

    fn try_from(text: String) -> Result<Self, Reason> {
        if text != Self::OPERATOR {
            crate::text::check_key(&text)?;
        }
        Ok(Self(text.into()))
    }
}

impl fmt::Display for WorkspaceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(feature = "bson")]
impl From<WorkspaceId> for bson::Bson {
    fn from(id: WorkspaceId) -> Self {
        id.as_str().into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn v7(millis: u64, random: [u8; 10]) -> Uuid {
        uuid::Builder::from_unix_timestamp_millis(millis, &random).into_uuid()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn automatic_deliveries_keep_their_events_time_and_order(
            millis in 0..1u64 << 44, a: [u8; 10], b: [u8; 10], endpoint: [u8; 16],
        ) {
            let (a, b) = (EventId::from(v7(millis, a)), EventId::from(v7(millis, b)));
            let delivery = |event| DeliveryId::automatic(event, EndpointId::from_bytes(endpoint));
            prop_assert_eq!(delivery(a).created_at().millis(), millis as i64);
            prop_assert_eq!(delivery(a).cmp(&delivery(b)), a.cmp(&b));
        }
    }

    #[test]
    fn an_id_of_one_kind_is_not_read_as_another() {
        let endpoint = EndpointId::from(v7(1, [7; 10]));
        assert_eq!(endpoint.to_string().parse(), Ok(endpoint));
        assert_eq!(endpoint.to_string().parse::<DeliveryId>(), Err(Reason::BadId));
    }
}
