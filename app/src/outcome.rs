//! What a change came to, and what the reader is shown next.

use carteiro_model::{DeliveryId, EndpointId, Locale, RecoveryId, RecoveryPlan, Secret, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    address::{Address, NOTICE, Section},
    queries::{EndpointQuery, KeysQuery, MembersQuery, Panel},
};

/// What each server function that changes something returns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    EndpointCreated(EndpointId, ShownSecret),
    EndpointSaved,
    EndpointPaused,
    EndpointEnabled {
        failing_since: Option<Timestamp>,
    },
    EndpointDeleted,
    SecretRevealed(ShownSecret),
    SecretRotated(ShownSecret),
    TestQueued(DeliveryId),
    RedeliveryQueued(DeliveryId),
    RetryQueued(DeliveryId),
    DeliverySkipped,
    RecoveryPlanned(RecoveryPlan),
    RecoveryStarted(RecoveryId),
    RecoveryCancelled(RecoveryId),
    EventQueued,
    /// With how many events it erased, unless it is still running.
    Erased(Option<u64>),
    KeyCreated(ShownSecret),
    KeyRevoked,
    Invited(ShownSecret),
    InvitationRevoked,
    RoleChanged {
        is_own: bool,
    },
    MemberRemoved,
    /// With the language that they were reading in, which their membership no longer keeps.
    Left(Locale),
    LanguageChosen,
}

/// The page that follows a change.
pub struct NextPage {
    pub address: Address,
    pub notice: Option<Notice>,
    /// A secret to show, and where to go once it has been saved.
    pub secret: Option<(ShownSecret, Address)>,
}

impl NextPage {
    /// For a browser that loads the page whole.
    pub fn address_with_notice(self) -> Address {
        match self.notice {
            Some(notice) => self.address.with(NOTICE, notice.message_id()),
            None => self.address,
        }
    }
}

impl Outcome {
    /// Whether the menu or the language is no longer right, so that the whole document must be loaded again.
    pub fn changes_viewer(&self) -> bool {
        matches!(self, Self::RoleChanged { is_own: true } | Self::Left(_) | Self::LanguageChosen)
    }

    /// `here` is the page that the form was on. The reader keeps their place in its list where that still makes sense.
    pub fn next_page(self, here: &Address) -> NextPage {
        let query: EndpointQuery = here.query();
        let endpoint = |query: EndpointQuery| Address::from_query(&here.path, &query);
        let members = || here.query::<MembersQuery>().with_panel(None, None).address();
        let plain = |address| NextPage { address, notice: None, secret: None };
        let done = |address, notice| NextPage { notice: Some(notice), ..plain(address) };
        let show = |address: Address, secret| NextPage { secret: Some((secret, address.clone())), ..plain(address) };
        let watch = |log, delivery, notice| done(endpoint(EndpointQuery { delivery: Some(delivery), ..log }), notice);
        match self {
            Self::EndpointCreated(id, secret) => NextPage {
                secret: Some((secret, EndpointQuery::default().address(id))),
                ..plain(Section::Endpoints.address())
            },
            Self::EndpointSaved => done(endpoint(query.log()), Notice::Saved),
            Self::EndpointPaused => done(endpoint(query.log()), Notice::Paused),
            Self::EndpointEnabled { failing_since: since } => {
                done(endpoint(EndpointQuery { since, ..query.with_panel(Panel::Recover) }), Notice::Enabled)
            }
            Self::EndpointDeleted => done(query.list().address(), Notice::Deleted),
            Self::SecretRevealed(secret) | Self::SecretRotated(secret) => show(endpoint(query.log()), secret),
            Self::TestQueued(delivery) => watch(query.start(), delivery, Notice::TestQueued),
            Self::RedeliveryQueued(delivery) => watch(query.log(), delivery, Notice::RedeliveryQueued),
            Self::RetryQueued(delivery) => watch(query.log(), delivery, Notice::RetryQueued),
            Self::DeliverySkipped => done(endpoint(query.log()), Notice::Skipped),
            Self::RecoveryStarted(id) => plain(endpoint(EndpointQuery { recovery: Some(id), ..query.start() })),
            Self::RecoveryPlanned(plan) => plain(endpoint(query.with_plan(Panel::Confirm, plan))),
            Self::RecoveryCancelled(id) => plain(endpoint(EndpointQuery { recovery: Some(id), ..query.log() })),
            Self::EventQueued => done(here.clone().without("panel"), Notice::EventQueued),
            Self::Erased(None) => done(here.clone().without("panel"), Notice::Erasing),
            Self::Erased(Some(0)) => done(here.clone().without("panel"), Notice::NothingErased),
            Self::Erased(Some(_)) => done(here.clone().without("panel"), Notice::Erased),
            Self::KeyCreated(secret) => show(Section::ApiKeys.address(), secret),
            Self::KeyRevoked => done(here.query::<KeysQuery>().list().address(), Notice::KeyRevoked),
            Self::Invited(link) => show(Section::Members.address(), link),
            Self::InvitationRevoked => done(members(), Notice::InvitationRevoked),
            Self::RoleChanged { .. } => done(members(), Notice::RoleChanged),
            Self::MemberRemoved => done(members(), Notice::MemberRemoved),
            Self::Left(locale) => done(Address::new("/sign-in", "").with("lang", locale), Notice::Left),
            Self::LanguageChosen => plain(here.clone()),
        }
    }
}

/// Says that a change was made. Each one goes by the id of its message.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notice {
    #[serde(rename = "done-saved")]
    Saved,
    #[serde(rename = "done-paused")]
    Paused,
    #[serde(rename = "done-enabled")]
    Enabled,
    #[serde(rename = "done-deleted")]
    Deleted,
    #[serde(rename = "done-test")]
    TestQueued,
    #[serde(rename = "done-redelivery")]
    RedeliveryQueued,
    #[serde(rename = "done-retry")]
    RetryQueued,
    #[serde(rename = "done-skipped")]
    Skipped,
    #[serde(rename = "done-event-queued")]
    EventQueued,
    #[serde(rename = "done-erasing")]
    Erasing,
    #[serde(rename = "done-erased")]
    Erased,
    #[serde(rename = "done-nothing-erased")]
    NothingErased,
    #[serde(rename = "done-key-revoked")]
    KeyRevoked,
    #[serde(rename = "done-invitation-revoked")]
    InvitationRevoked,
    #[serde(rename = "done-role-changed")]
    RoleChanged,
    #[serde(rename = "done-member-removed")]
    MemberRemoved,
    #[serde(rename = "done-left")]
    Left,
}

impl Notice {
    pub fn message_id(self) -> String {
        serde_json::to_value(self).unwrap_or_default().as_str().unwrap_or_default().into()
    }
}

/// It exists only in the answer to the form that made it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownSecret {
    pub value: Secret,
    pub kind: SecretKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SecretKind {
    /// A signing secret that `is_readable` can be revealed later.
    Created {
        is_readable: bool,
    },
    Rotated {
        is_readable: bool,
    },
    Revealed,
    ApiKey,
    Invitation {
        is_mailed: bool,
    },
}

impl SecretKind {
    pub fn is_shown_once(self) -> bool {
        !matches!(self, Self::Created { is_readable: true } | Self::Rotated { is_readable: true } | Self::Revealed)
    }
}
