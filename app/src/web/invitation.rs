//! The page behind an invitation's link.

use axum::{Extension, extract::Path, response::Response};
use carteiro_accounts::{Offer, Presented};

use super::{
    sign_in::{link_page, or_unavailable, signed_in, spent_link},
    visit::Visit,
};
use crate::words::t;

pub async fn show(Extension(mut visit): Extension<Visit>, Path(token): Path<String>) -> Response {
    let outcome = visit.portal.accounts.offer(&token).await.map(|offer| {
        let Some(Offer { workspace_name, invitation, locale }) = offer else {
            return spent_link(&visit, visit.bearer().is_some(), "invitation-spent");
        };
        // The page is in the invitation's language, whoever this browser is signed in as.
        visit.presented = Some(Presented { bearer: None, locale, return_url: None });
        link_page(&visit, || {
            let role = t!(format!("role-{}", invitation.role));
            let lead = t!("invitation-lead", email = invitation.email.as_str(), role = role);
            (t!("invitation-title", workspace = workspace_name), lead, t!("invitation-accept"))
        })
    });
    or_unavailable(&visit, outcome)
}

pub async fn accept(Extension(visit): Extension<Visit>, Path(token): Path<String>) -> Response {
    match visit.portal.accounts.accept_invitation(&token, visit.token.as_ref()).await {
        Ok(Some((role, session))) => signed_in(&visit, role, &session),
        Ok(None) => show(Extension(visit), Path(token)).await,
        Err(error) => or_unavailable(&visit, Err(error)),
    }
}
