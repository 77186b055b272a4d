//! The vocabulary that every other crate shares. It does no I/O, so it also compiles to WebAssembly.
//!
//! An *event* is a fact that an application published. A *delivery* is one event owed to one *endpoint*, and an
//! *attempt* is one request for it. A *workspace* owns endpoints, and its *profile* says how its webhooks look.

mod access;
mod choice;
mod delivery;
mod endpoint;
mod health;
mod ids;
pub mod limits;
mod page;
pub mod profile;
mod recovery;
mod refusal;
mod refusal_code;
mod risk;
#[cfg(not(target_family = "wasm"))]
mod schema;
mod source;
pub mod text;
mod timestamp;

pub use access::{ApiKey, GuestAccess, Invitation, Locale, Membership, Role, Scope};
pub use delivery::{
    Attempt, Delivery, DeliveryDetail, DeliveryFilter, DeliveryStatus, ErrorCode, ErrorDetail, Queued, RETENTION,
};
pub use endpoint::{CreatedEndpoint, DisabledReason, Endpoint, EndpointInput, Environment, Secret};
pub use health::{Failure, Health, Hour};
pub use ids::{
    ApiKeyId, BioPageId, CampaignId, ContactId, DeliveryId, DomainId, EndpointId, EventId, ImportId, InvitationId,
    LinkId, MemberId, NoticeId, QrCodeId, RecoveryId, ReportId, SessionId, TagId, VisitId, WorkerId, WorkspaceId,
};
pub use page::{Page, PageRequest, PreviousPage, TimeCursor};
pub use recovery::{Recovery, RecoveryStatus};
pub use refusal::{OnField, Reason, Refusal, Refusals};
pub use refusal_code::RefusalCode;
pub use risk::Risk;
pub use source::Source;
pub use timestamp::Timestamp;
