//! The limits that requests are held to. Sizes are in bytes, and lengths in characters.

/// An event's `data`, unless its profile has a `max_payload`, and the most that that can be.
pub const DATA_SIZE: usize = 256 * 1024;
pub const LARGEST_DATA_SIZE: usize = 1024 * 1024;
pub const BATCHED_DATA_SIZE: usize = 2 * 1024;
pub const BATCH_SIZE: usize = 8 * 1024 * 1024;
pub const BATCH_EVENTS: usize = 1_000;
pub const BODY_SIZE: usize = 64 * 1024;

/// What is kept of one response, and of all the responses to one delivery.
pub const RESPONSE_SIZE: usize = 4 * 1024;
pub const RESPONSES_SIZE: usize = 32 * 1024;
pub const RETENTION_DAYS: u32 = 365;

pub const NAME_LENGTH: usize = 200;
pub const URL_LENGTH: usize = 2_048;
pub const SEARCH_LENGTH: usize = 200;
pub const USER_AGENT_LENGTH: usize = 2_048;
pub const IDEMPOTENCY_KEY_LENGTH: usize = 256;
pub const SUBJECT_LENGTH: usize = 256;
pub const UID_LENGTH: usize = 256;

/// Those of one profile, without the archived ones.
pub const EVENT_TYPES: usize = 5_000;
pub const SCHEMA_SIZE: usize = 64 * 1024;
pub const EXAMPLE_SIZE: usize = 64 * 1024;
pub const DESCRIPTION_LENGTH: usize = 2_000;
pub const TYPE_METADATA_SIZE: usize = 256 * 1024;
/// Those of one type, and those of one guest.
pub const FEATURE_FLAGS: usize = 100;
pub const WORKSPACES_OF_A_TYPE: usize = 1_000;

pub const ENDPOINTS: usize = 100;
pub const CUSTOM_HEADERS: usize = 20;
pub const HEADER_LENGTH: usize = 2_048;
pub const DEFAULT_CONCURRENCY: u32 = 32;
pub const CONCURRENCY: u32 = 256;
pub const RATE_LIMIT: u32 = 100_000;
/// Those of one endpoint, and those of one event.
pub const CHANNELS: usize = 10;
pub const CHANNEL_LENGTH: usize = 128;
pub const FILTER_SIZE: usize = 4 * 1024;
pub const FILTER_DEPTH: usize = 8;
/// The most tests that one filter makes on one event.
pub const FILTER_STEPS: usize = 1_000_000;
pub const TEMPLATE_SIZE: usize = 16 * 1024;
/// The key in a `whsec_` secret, unless its profile has a `max_secret_bytes`, and the most that that can be.
pub const SECRET_SIZE: usize = 64;
pub const LARGEST_SECRET_SIZE: usize = 75;
pub const METADATA_SIZE: usize = 4 * 1024;
pub const SCOPES: usize = 50;
/// How many blocking deliveries are listed, and how far those that wait for each are counted.
pub const BLOCKING_LISTED: usize = 20;
pub const WAITING_COUNTED: u64 = 1_000;
/// Each of an endpoint's certificate chain, its key and its authorities.
pub const PEM_SIZE: usize = 16 * 1024;

/// How many of one workspace's requests a process takes, counting those that wait for their turn.
pub const REQUESTS_AT_ONCE: usize = 64;
/// Those of one endpoint that have not ended.
pub const RECOVERIES: usize = 10;

pub const OPERATOR_KEYS: usize = 1_000;
pub const INVITATIONS: usize = 1_000;
pub const NOTIFY_EMAILS: usize = 20;

pub const IMPORT_SIZE: usize = 8 * 1024 * 1024;
pub const IMPORT_ROWS: usize = 10_000;
pub const IMPORTED_SCANS: usize = 20_000;
/// One transaction holds them all, and their events.
pub const LINKS_IN_A_CHANGE: usize = 20_000;
pub const CHANGE_SIZE: usize = 64 * 1024 * 1024;
pub const DOMAINS: usize = 100;
pub const LINK_TAGS: usize = 20;
pub const LINK_VARIANTS: usize = 20;
pub const LINK_ALIASES: usize = 20;
pub const BIO_LINKS: usize = 100;
pub const REPORT_LENGTH: usize = 2_000;
pub const DEFAULT_QR_QUOTA: u32 = 1_000;

pub const DEFAULT_PAGE: u32 = 50;
pub const PAGE: u32 = 200;
