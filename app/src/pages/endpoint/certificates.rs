use std::time::Duration;

use carteiro_model::{Timestamp, Tls};
use leptos::prelude::*;

use crate::components::time::sentence_at;

const WARNED_FOR: Duration = Duration::from_hours(30 * 24);

/// A banner for each of the endpoint's own certificates that has expired, or soon will.
#[component]
pub fn ExpiryWarnings(tls: Option<Tls>, now: Timestamp) -> impl IntoView {
    let warning = |at: Option<Timestamp>, [soon, past]: [&str; 2]| {
        let at = at.filter(|at| at.since(now) < WARNED_FOR)?;
        let (class, message) = if at > now { ("banner warn", soon) } else { ("banner bad", past) };
        Some(view! { <p class=class>{sentence_at(message, at)}</p> }.into_any())
    };
    let certificate =
        warning(tls.and_then(|tls| tls.certificate_expires_at), ["certificate-expires", "certificate-expired"]);
    let ca = warning(tls.and_then(|tls| tls.ca_expires_at), ["ca-expires", "ca-expired"]);
    certificate.into_iter().chain(ca).collect_view().into_any()
}
