//! Workspaces, their members, invitations, sessions and API keys, the audit log, and the gates that decide whether a
//! workspace may send webhooks.
//!
//! A [`Caller`] is someone proven to belong to one workspace. Operations take one, so none can forget to ask whose
//! data it is reading.

mod account_tag;
mod api_keys;
mod audit;
mod branded_mail;
mod caller;
mod deprecated;
mod directory;
mod events;
mod gates;
mod guest_tokens;
mod invitations;
mod mailed_links;
mod members;
mod notice_recipients;
mod organization;
mod passes;
mod sessions;
mod sign_in;
mod workspaces;

pub use account_tag::AccountTag;
pub use api_keys::{ApiKeyInput, IssuedKeyInput, NewApiKey};
use bson::doc;
pub use caller::Caller;
use carteiro_model::profile::Profiles;
use carteiro_net::{Mailer, PublicUrl};
use carteiro_operator::Operators;
use carteiro_outbox::{Outbox, WORKSPACES};
pub use carteiro_store::audit::AuditRecord;
use carteiro_store::{Pool, Store, Table, token};
pub use directory::{ListedWorkspace, WorkspaceCursor};
pub use gates::Gates;
pub use guest_tokens::{GuestCredentials, TOKEN_PREFIX as GUEST_TOKEN_PREFIX};
pub use invitations::{InvitationDetail, InvitationInput, Invited, Offer, OfferDetail};
pub use mailed_links::SignInRequest;
pub use members::{Member, MembershipDetail};
pub use notice_recipients::NoticeRecipient;
pub use organization::Organization;
pub use passes::{Bearer, Guest, Holder, PassDetail, PassEnded, Person, Presented};
pub use sign_in::{GuestVisit, PortalLinkInput};
pub use workspaces::{
    Plan, Provisioned, RetentionChange, SavedWorkspace, Workspace, WorkspaceChange, WorkspaceDetail, WorkspaceInput,
    WorkspaceView,
};

const MEMBERS: &str = "members";
const INVITATIONS: &str = "invitations";
const API_KEYS: &str = "api_keys";
const SIGN_IN_LINKS: &str = "sign_in_links";
const SESSIONS: &str = "sessions";
const GUEST_TOKENS: &str = "guest_tokens";

pub fn tables() -> Vec<Table> {
    vec![
        Table::new(WORKSPACES)
            .index(directory::by_age())
            .index(workspaces::by_profile())
            .unique_among(workspaces::by_uid(), doc! { "uid": { "$exists": true } })
            .index_ignoring_case(directory::by_name())
            .partial(workspaces::by_retention(), workspaces::has_new_retention()),
        Table::new(MEMBERS)
            .of_workspaces()
            .unique(doc! { "workspaceId": 1, "email": 1 })
            .index(doc! { "workspaceId": 1, "_id": 1 })
            .index(doc! { "email": 1 }),
        Table::new(INVITATIONS)
            .of_workspaces()
            .unique(doc! { "hash": 1 })
            .unique(doc! { "workspaceId": 1, "email": 1 })
            .expiring(),
        carteiro_store::audit::table(),
        members::ended::table(),
        invitations::ended::table(),
        Table::new(API_KEYS).of_workspaces().unique(doc! { "hash": 1 }).index(doc! { "workspaceId": 1, "_id": 1 }),
        passes::table(SIGN_IN_LINKS),
        passes::table(SESSIONS),
        passes::table(GUEST_TOKENS),
    ]
}

#[derive(Clone)]
pub struct Accounts {
    store: Store,
    outbox: Outbox,
    operators: Operators,
    profiles: Profiles,
    gates: Gates,
    public_url: PublicUrl,
    mailer: Option<Mailer>,
}

impl Accounts {
    pub fn new(store: Store, profiles: Profiles, gates: Gates, public_url: PublicUrl, mailer: Option<Mailer>) -> Self {
        // Without the key, no secret can be made or used.
        let gates = Gates { enabled: gates.enabled && store.vault().has_key(), ..gates };
        let outbox = Outbox::new(store.clone(), profiles.clone());
        let operators = Operators::new(store.clone(), public_url.to_string());
        Self { outbox, operators, store, profiles, gates, public_url, mailer }
    }

    /// The same accounts, through other connections to MongoDB.
    pub fn through(&self, pool: Pool) -> Self {
        let store = self.store.through(pool);
        Self { outbox: Outbox::new(store.clone(), self.profiles.clone()), store, ..self.clone() }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn outbox(&self) -> &Outbox {
        &self.outbox
    }

    pub fn operators(&self) -> &Operators {
        &self.operators
    }

    /// Whether this process has its global gate open and an encryption key.
    pub fn is_enabled(&self) -> bool {
        self.gates.enabled
    }

    pub fn public_url(&self) -> &PublicUrl {
        &self.public_url
    }

    pub fn mailer(&self) -> Option<&Mailer> {
        self.mailer.as_ref()
    }

    pub fn profiles(&self) -> &Profiles {
        &self.profiles
    }
}
