//! The vocabulary that every other crate shares. It does no I/O, so it also compiles to WebAssembly.
//!
//! An *event* is a fact that an application published. A *delivery* is one event owed to one *endpoint*, and an
//! *attempt* is one request for it. A *workspace* owns endpoints, and its *profile* says how its webhooks look.

mod access;
mod audit;
pub mod channels;
mod choice;
mod credentials;
mod delivery;
mod endpoint;
mod event;
mod health;
mod ids;
mod json_text;
mod ksuid;
pub mod limits;
pub mod metadata;
mod page;
mod preview;
pub mod profile;
mod recovery;
mod refusal;
mod refusal_code;
mod risk;
#[cfg(not(target_family = "wasm"))]
mod schema;
mod search;
mod source;
pub mod text;
mod timestamp;

pub use access::{ApiKey, GuestAccess, Invitation, Locale, Membership, OperatorAccess, Role, Scope};
pub use audit::{Actor, ActorKind, AuditAction, AuditEntry};
pub use credentials::{Auth, AuthInput, AuthType, Tls, TlsInput};
pub use delivery::{
    Attempt, BlockingDelivery, CapturedResponse, Delivery, DeliveryDetail, DeliveryFilter, DeliveryStatus, ErrorCode,
    ErrorDetail, LoggedAttempt, LoggedDelivery, Queued, RETENTION, Trigger,
};
pub use endpoint::{CreatedEndpoint, DisabledReason, Endpoint, EndpointInput, Environment, Ordering, Secret};
pub use event::{EndpointDelivery, Erasure, ErasureStatus, Event, EventDetail, EventFilter, SkipReason, Skipped};
pub use health::{Failure, Health, Hour};
pub use ids::{
    ApiKeyId, AuditId, BioPageId, CampaignId, ContactId, DeliveryId, DomainId, EndpointId, ErasureId, EventId,
    ImportId, InvitationId, LinkId, MemberId, NoticeId, OperatorKeyId, QrCodeId, RecoveryId, ReportId, SessionId,
    TagId, TemplateId, VisitId, WorkerId, WorkspaceId,
};
pub use json_text::JsonText;
pub use ksuid::Ksuid;
pub use page::{Page, PageRequest, PreviousPage, TimeCursor, Walk};
pub use preview::{Preview, PreviewInput};
pub use recovery::{Include, Recovery, RecoveryCount, RecoveryPlan, RecoveryStatus};
pub use refusal::{OnField, Reason, Refusal, Refusals};
pub use refusal_code::RefusalCode;
pub use risk::Risk;
pub use search::{Search, TimeRange};
pub use source::Source;
pub use timestamp::Timestamp;
