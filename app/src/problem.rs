use carteiro_model::{Reason, Refusal};
use leptos::server_fn::{
    codec::JsonEncoding,
    error::{FromServerFnError, ServerFnErrorErr},
};
use serde::{Deserialize, Serialize};

use crate::i18n::{language, t};

/// Why a server function did not do what was asked. It holds codes, which the page puts into words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Problem {
    /// Each mistake of a form, or else one refusal of the whole request.
    Refused(Vec<Refusal>),
    SessionEnded,
    /// No answer came, or none that could be read.
    Unreachable,
}

impl Problem {
    pub fn refusals(&self) -> &[Refusal] {
        match self {
            Self::Refused(refusals) => refusals,
            _ => &[],
        }
    }

    pub fn reason(&self) -> Option<&Reason> {
        self.refusals().first().map(|refusal| &refusal.reason)
    }

    /// The form has done its job before, so it is not to be offered again.
    pub fn is_repeat(&self) -> bool {
        self.reason() == Some(&Reason::AlreadySubmitted)
    }

    /// Whether the same request may well succeed in a moment.
    pub fn is_temporary(&self) -> bool {
        matches!(self.status(), 429 | 500..)
    }

    pub fn status(&self) -> u16 {
        match self {
            Self::SessionEnded => 401,
            _ => self.reason().map_or(503, |reason| reason.status_and_code().0),
        }
    }

    pub fn sentence(&self) -> String {
        match (self, self.reason()) {
            (_, Some(reason)) => language().reason(reason),
            (Self::SessionEnded, _) => t!("problem-session-ended"),
            _ => t!("problem-unreachable"),
        }
    }
}

#[cfg(feature = "ssr")]
impl Problem {
    pub fn if_any(refusals: Vec<Refusal>) -> Result<(), Self> {
        if refusals.is_empty() { Ok(()) } else { Err(Self::Refused(refusals)) }
    }

    pub fn status_code(&self) -> axum::http::StatusCode {
        self.status().try_into().unwrap_or(axum::http::StatusCode::INTERNAL_SERVER_ERROR)
    }
}

/// For a request that none of our pages would send.
pub fn unreadable() -> Problem {
    Reason::Unreadable { detail: "the form is incomplete".into() }.into()
}

impl FromServerFnError for Problem {
    type Encoder = JsonEncoding;

    /// The server gets one of these for a request that it cannot read, and the browser for an answer.
    fn from_server_fn_error(_: ServerFnErrorErr) -> Self {
        if cfg!(feature = "ssr") { unreadable() } else { Self::Unreachable }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(vec![refusal])
    }
}

impl From<Reason> for Problem {
    fn from(reason: Reason) -> Self {
        Refusal::from(reason).into()
    }
}

#[cfg(feature = "ssr")]
impl From<carteiro_store::Error> for Problem {
    fn from(error: carteiro_store::Error) -> Self {
        error.into_refusal().into()
    }
}
