use carteiro_model::{Reason, Refusal};
use mongodb::error::{ErrorKind, TRANSIENT_TRANSACTION_ERROR, WriteFailure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

const DUPLICATE_KEY: i32 = 11000;

/// How any operation can fail.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request was wrong, or is not allowed. Nothing was changed.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The outcome of a write is unknown.
    #[error("MongoDB failed: {}", .0.kind)]
    Storage(#[from] mongodb::error::Error),
    /// A failure on our side, such as a wrong encryption key.
    #[error("{0}")]
    Fault(String),
}

impl From<Reason> for Error {
    fn from(reason: Reason) -> Self {
        Self::Refused(reason.into())
    }
}

impl From<redis::RedisError> for Error {
    fn from(error: redis::RedisError) -> Self {
        Self::Fault(format!("Redis failed: {error}"))
    }
}

impl Error {
    pub fn fault(cause: impl ToString) -> Self {
        Self::Fault(cause.to_string())
    }

    /// What a client may be told. Any cause that it leaves out is logged here.
    pub fn into_refusal(self) -> Refusal {
        let reason = match self {
            Self::Refused(refusal) => return refusal,
            Self::Storage(_) => Reason::Unavailable,
            Self::Fault(_) => Reason::Internal,
        };
        tracing::error!(error = %self, "request failed");
        reason.into()
    }

    /// Whether running the whole transaction again may succeed.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Storage(error) if error.contains_label(TRANSIENT_TRANSACTION_ERROR))
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused(Refusal { reason: Reason::NotFound { .. }, .. }))
    }

    pub fn is_duplicate_key(&self) -> bool {
        self.code() == Some(DUPLICATE_KEY)
    }

    /// Whether an unordered insert stored every row that was new, and failed only for the others.
    pub(crate) fn is_only_duplicates(&self) -> bool {
        let Self::Storage(error) = self else { return false };
        let ErrorKind::InsertMany(error) = &*error.kind else { return false };
        error.write_concern_error.is_none()
            && error.write_errors.iter().flatten().all(|error| error.code == DUPLICATE_KEY)
    }

    /// MongoDB's number for the error, or for the first of several.
    pub fn code(&self) -> Option<i32> {
        let Self::Storage(error) = self else { return None };
        match &*error.kind {
            ErrorKind::Command(error) => Some(error.code),
            ErrorKind::Write(WriteFailure::WriteError(error)) => Some(error.code),
            ErrorKind::InsertMany(error) => error.write_errors.iter().flatten().next().map(|error| error.code),
            ErrorKind::BulkWrite(error) => error.write_errors.values().next().map(|error| error.code),
            _ => None,
        }
    }
}

/// Why the store could not be opened. Each message names the setting and the fix.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("MONGODB_URI is not usable ({}); write it as mongodb://host:27017/carteiro", .0.kind)]
    MongoUri(mongodb::error::Error),
    #[error("REDIS_URL is not usable ({0}); write it as redis://host:6379")]
    RedisUrl(redis::RedisError),
    #[error("MONGODB_URI names a server that cannot be used; check that it is running and the address is right ({0})")]
    Unreachable(Error),
    #[error(
        "MONGODB_URI names a standalone MongoDB, which has no transactions; \
         start mongod with --replSet and run rs.initiate() (one member is enough)"
    )]
    Standalone,
    #[error("MONGODB_URI names a MongoDB older than 8.0; upgrade it")]
    OldServer,
    #[error(
        "MONGODB_URI names a database in format {stored}, and this release reads up to format {supported}; \
         run a newer release of Carteiro"
    )]
    NewerFormat { stored: i32, supported: i32 },
}

impl From<mongodb::error::Error> for OpenError {
    fn from(error: mongodb::error::Error) -> Self {
        Self::Unreachable(error.into())
    }
}
