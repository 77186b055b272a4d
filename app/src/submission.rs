//! What a form asks for, and what comes of it.

use carteiro_model::Secret;
use serde::{Deserialize, Serialize};

use crate::place::{Fields, Place};

/// Declares an enum that travels in a form or a URL under these names.
macro_rules! named {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub enum $name { $($variant,)+ }

        impl $name {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }

            #[cfg(feature = "ssr")]
            pub fn named(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)+ _ => None }
            }
        }
    };
}

named! {
    Intent {
        Create = "create",
        Edit = "edit",
        Pause = "pause",
        Enable = "enable",
        Delete = "delete",
        Rotate = "rotate",
        Reveal = "reveal",
        Test = "test",
        Redeliver = "redeliver",
        Recover = "recover",
        CreateKey = "create-key",
        RevokeKey = "revoke-key",
        Invite = "invite",
        RevokeInvitation = "revoke-invitation",
        ChangeRole = "change-role",
        RemoveMember = "remove-member",
        Leave = "leave",
        ChooseLanguage = "language",
    }
}

named! {
    /// Each name is the id of its message.
    Notice {
        Saved = "done-saved",
        Paused = "done-paused",
        Enabled = "done-enabled",
        Deleted = "done-deleted",
        TestQueued = "done-test",
        RedeliveryQueued = "done-redelivery",
        KeyRevoked = "done-key-revoked",
        InvitationRevoked = "done-invitation-revoked",
        RoleChanged = "done-role-changed",
        MemberRemoved = "done-member-removed",
        Left = "done-left",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submission {
    /// The page that the form is on, which names the endpoint that it is about.
    pub place: Place,
    pub fields: Fields,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub next: Place,
    pub notice: Option<Notice>,
    pub secret: Option<ShownSecret>,
}

impl Outcome {
    /// Where a browser goes to load the next page whole.
    pub fn url(&self) -> String {
        self.next.with("done", self.notice.map_or("", Notice::name)).to_string()
    }
}

/// What the reader should know about a secret that they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Advice {
    ShownOnce,
    CanBeReadAgain,
    AlsoMailed,
    PassItOn,
}

/// It exists only in the answer to the form that made it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownSecret {
    pub value: Secret,
    /// The form that gave it.
    pub from: Intent,
    pub advice: Advice,
    /// Where to go once it has been saved.
    pub then: Place,
}
