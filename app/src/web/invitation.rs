//! The page behind an invitation's link.

use axum::{Extension, extract::Path, response::Response};
use carteiro_accounts::OfferDetail;
use carteiro_store::Error;

use super::{
    sign_in::{link_page, signed_in, spent_link},
    visit::Visit,
};
use crate::i18n::t;

pub async fn show(Extension(mut visit): Extension<Visit>, Path(token): Path<String>) -> Response {
    let outcome = visit.portal.accounts.offer_detail(&token).await.map(|offer| {
        let Some(OfferDetail { workspace, invitation, locale }) = offer else {
            return spent_link(&visit, visit.holder().map(|_| &visit), "invitation-spent");
        };
        // The page is in the invitation's language and brand, whoever this browser is signed in as.
        (visit.pass, visit.profile, visit.given_locale) = (None, Some(workspace.profile), locale);
        link_page(&visit, || {
            let role = t!(format!("role-{}", invitation.role));
            let lead = t!("invitation-lead", email = invitation.email.as_str(), role = role);
            (t!("invitation-title", workspace = workspace.name), lead, t!("invitation-accept"))
        })
    });
    visit.or_unavailable(outcome)
}

pub async fn accept(Extension(mut visit): Extension<Visit>, Path(token): Path<String>) -> Response {
    let outcome = match visit.portal.accounts.accept_invitation(&token, visit.cookies.replaced_by(None)).await {
        Ok(Some((_, session))) => signed_in(&mut visit, &session).await,
        // It is refused once its workspace has been deleted, or its profile has turned members off.
        Ok(None) | Err(Error::Refused(_)) => return show(Extension(visit), Path(token)).await,
        Err(error) => Err(error),
    };
    visit.or_unavailable(outcome)
}
