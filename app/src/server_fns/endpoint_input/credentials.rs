//! The part of the form that has `auth` and `tls`.

use carteiro_model::{AuthInput, AuthType, Endpoint, Reason, Refusal, Secret, TlsInput, text};
use carteiro_net::EndpointUrl;

use super::unless_blank;
use crate::endpoint_fields::CredentialFields;

/// The fields of the other type are hidden, so whatever is in them is left out.
pub(super) fn auth(fields: &CredentialFields) -> Option<AuthInput> {
    let kind = Some(text::given(Some(&fields.auth))?.to_owned());
    Some(match fields.auth.parse() {
        Ok(AuthType::Basic) => AuthInput {
            username: unless_blank(fields.username.as_ref()),
            password: unless_blank(fields.password.as_ref()),
            kind,
            ..AuthInput::default()
        },
        _ => AuthInput {
            token_url: Some(text::trim(&fields.token_url).into()),
            client_id: unless_blank(fields.client_id.as_ref()),
            client_secret: unless_blank(fields.client_secret.as_ref()),
            scopes: Some(fields.scopes.split_whitespace().map(str::to_owned).collect()),
            audience: text::given(Some(&fields.audience)).map(str::to_owned),
            kind,
            ..AuthInput::default()
        },
    })
}

/// Beside a user name that is being entered, a blank password is an empty one, unless one is stored.
pub(super) fn allow_empty_password(auth: &mut AuthInput, current: Option<&Endpoint>) {
    let has_one = current.and_then(|endpoint| endpoint.auth.as_ref()).is_some_and(|auth| auth.kind == AuthType::Basic);
    if auth.username.is_some() && !has_one {
        auth.password.get_or_insert(Secret::new(""));
    }
}

/// `None` if the form changes none of it.
pub(super) fn tls(fields: &CredentialFields) -> Option<TlsInput> {
    let member = |typed: &Option<Secret>, name: &str| match unless_blank(typed.as_ref()) {
        None => fields.remove.iter().any(|removed| removed == name).then_some(None),
        typed => Some(typed),
    };
    let tls = TlsInput {
        certificate: member(&fields.certificate, "certificate"),
        key: member(&fields.private_key, "certificate"),
        ca: member(&fields.ca, "ca"),
    };
    Some(tls).filter(|tls| *tls != TlsInput::default())
}

pub(super) fn has_other_origin(url: Option<&str>, current: &Endpoint) -> bool {
    let both = url.and_then(EndpointUrl::inspect).zip(EndpointUrl::inspect(&current.url));
    both.is_some_and(|(new, old)| !new.same_origin(&old))
}

/// A URL of another origin clears what is stored, which the form must not do silently.
pub(super) fn lost_with_the_origin(tls: Option<&TlsInput>, current: &Endpoint) -> Vec<Refusal> {
    let (Some(stored), tls) = (current.tls, tls.cloned().unwrap_or_default()) else { return Vec::new() };
    let members =
        [("certificate", stored.certificate_expires_at, tls.certificate), ("ca", stored.ca_expires_at, tls.ca)];
    let lost = members.into_iter().filter(|(_, stored, given)| stored.is_some() && given.is_none());
    lost.map(|(field, ..)| Reason::CredentialForOtherHost.on(field)).collect()
}
