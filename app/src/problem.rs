use carteiro_model::{Reason, Refusal};
use leptos::server_fn::{
    codec::JsonEncoding,
    error::{FromServerFnError, ServerFnErrorErr},
};
use serde::{Deserialize, Serialize};

/// Why a server function did not do what was asked. It holds codes, which the page puts into words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Problem {
    Refused(Refusal),
    /// The session has ended, or the browser has since signed in to another workspace.
    SessionChanged,
    /// No answer came, or none that could be read.
    Unreachable,
}

impl Problem {
    pub fn reason(&self) -> Option<&Reason> {
        match self {
            Self::Refused(refusal) => Some(&refusal.reason),
            _ => None,
        }
    }

    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Refused(refusal) => refusal.field.as_deref(),
            _ => None,
        }
    }

    /// The form has done its job before, so it is not to be offered again.
    pub fn is_repeat(&self) -> bool {
        self.reason() == Some(&Reason::AlreadySubmitted)
    }

    pub fn status(&self) -> u16 {
        match self {
            Self::Refused(refusal) => refusal.reason.status_and_code().0,
            Self::SessionChanged => 401,
            Self::Unreachable => 503,
        }
    }

    pub fn sentence(&self) -> String {
        match self {
            Self::Refused(refusal) => crate::words::language().reason(&refusal.reason),
            Self::SessionChanged => crate::words::t!("problem-session-changed"),
            Self::Unreachable => crate::words::t!("problem-unreachable"),
        }
    }
}

impl FromServerFnError for Problem {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(_: ServerFnErrorErr) -> Self {
        Self::Unreachable
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Reason> for Problem {
    fn from(reason: Reason) -> Self {
        Self::Refused(reason.into())
    }
}

#[cfg(feature = "ssr")]
impl From<carteiro_store::Error> for Problem {
    fn from(error: carteiro_store::Error) -> Self {
        Self::Refused(error.into_refusal())
    }
}
