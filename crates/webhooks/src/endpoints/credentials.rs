//! Checks and encrypts an endpoint's `auth` and `tls`.

use carteiro_model::{
    Auth, AuthInput, AuthType, EndpointInput, Reason, Refusals, Secret, TlsInput, limits, profile::Profile, text,
};
use carteiro_net::{EndpointTls, EndpointUrl};
use carteiro_store::{Result, Sealed, Vault};
use serde::{Serialize, de::DeserializeOwned};

use super::EndpointRecord;
use crate::{Webhooks, destination::Credentials};

impl Webhooks {
    /// `had_auth` is the type from before this change, whose new URL may have cleared it.
    pub(super) fn apply_credentials(
        &self,
        input: &EndpointInput,
        profile: &Profile,
        record: &mut EndpointRecord,
        had_auth: Option<AuthType>,
        refusals: &mut Refusals,
    ) -> Result<()> {
        match &input.auth {
            Some(Some(auth)) => self.apply_auth(auth, profile, record, had_auth, refusals)?,
            Some(None) => (record.auth, record.auth_credentials) = (None, None),
            None => {}
        }
        if record.auth.is_some() && record.header_names.iter().any(|name| name.eq_ignore_ascii_case("authorization")) {
            refusals.0.push(Reason::TwoAuthorizations.on("auth"));
        }
        match &input.tls {
            Some(Some(tls)) => apply_tls(tls, record, self.store.vault(), refusals)?,
            Some(None) => (record.tls, record.tls_credentials) = (None, None),
            None => {}
        }
        if record.tls.is_some() && record.url.starts_with("http:") {
            refusals.0.push(Reason::TlsWithoutHttps.on("tls"));
        }
        Ok(())
    }

    fn apply_auth(
        &self,
        input: &AuthInput,
        profile: &Profile,
        record: &mut EndpointRecord,
        had_auth: Option<AuthType>,
        refusals: &mut Refusals,
    ) -> Result<()> {
        let kind = input.kind.as_deref().ok_or(Reason::Required).and_then(str::parse);
        let Some(kind) = refusals.check("auth.type", kind) else { return Ok(()) };
        let AuthInput { username, password, token_url, client_id, client_secret, scopes, audience, .. } = input;
        let of_basic = [("auth.username", username), ("auth.password", password)];
        let of_oauth2 = [("auth.clientId", client_id), ("auth.clientSecret", client_secret)];
        let is_given = |(field, value): (&'static str, &Option<Secret>)| (field, value.is_some());
        let (own, mut foreign) = match kind {
            AuthType::Basic => (of_basic, of_oauth2.map(is_given).to_vec()),
            AuthType::OAuth2 => (of_oauth2, of_basic.map(is_given).to_vec()),
        };

        let mut auth = Auth { kind, token_url: None, scopes: Vec::new(), audience: None };
        let mut is_for_same_host = record.auth.is_some();
        if kind == AuthType::OAuth2 {
            let url = EndpointUrl::register_under(token_url.as_deref(), &self.guard, profile.plain_http);
            let Some(url) = refusals.check("auth.tokenUrl", url) else { return Ok(()) };
            // Someone who cannot read the secret must not be able to send it to a server of their own.
            let before = record.auth.as_ref().and_then(|auth| EndpointUrl::inspect(auth.token_url.as_ref()?));
            is_for_same_host = before.is_some_and(|before| before.same_origin(&url));
            auth.token_url = Some(url.as_str().into());
            auth.scopes = refusals.check("auth.scopes", check_scopes(scopes.as_deref())).unwrap_or_default();
            let audience = text::given(audience.as_deref()).map(|it| text::line(it, limits::URL_LENGTH));
            auth.audience = audience.and_then(|it| refusals.check("auth.audience", it)).map(str::to_owned);
        } else {
            foreign.push(("auth.tokenUrl", token_url.is_some()));
            foreign.extend([("auth.scopes", scopes.is_some()), ("auth.audience", audience.is_some())]);
        }
        let foreign = foreign.into_iter().filter(|(_, is_given)| *is_given);
        refusals.0.extend(foreign.map(|(field, _)| Reason::UnknownField.on(field)));

        let (vault, has_same_type) = (self.store.vault(), had_auth == Some(kind));
        let stored = record.auth_credentials.as_ref().filter(|_| has_same_type && is_for_same_host);
        let stored: Option<Credentials> = stored.and_then(|sealed| vault.open(sealed, &record.id.to_bytes()).ok());
        let missing =
            if has_same_type && !is_for_same_host { Reason::CredentialForOtherHost } else { Reason::Required };
        let check = |typed: &Option<Secret>, kept: Option<Secret>, may_be_empty: bool| match typed {
            Some(typed) if may_be_empty => text::line(typed.expose(), limits::HEADER_LENGTH).map(Secret::new),
            Some(typed) => text::required(Some(typed.expose()), limits::HEADER_LENGTH).map(Secret::new),
            None => kept.ok_or(missing.clone()),
        };
        let [(id_field, id), (secret_field, secret)] = own;
        let (kept_id, kept_secret) = stored.map(|stored| (stored.id, stored.secret)).unzip();
        let id = check(id, kept_id, false).and_then(|id| match kind == AuthType::Basic && id.expose().contains(':') {
            true => Err(Reason::HasColon),
            false => Ok(id),
        });
        // Some services take a key as the user name, and no password.
        let secret = check(secret, kept_secret, kind == AuthType::Basic);
        if let (Some(id), Some(secret)) = (refusals.check(id_field, id), refusals.check(secret_field, secret)) {
            record.auth_credentials = Some(seal(&Credentials { id, secret }, &record.auth_credentials, record, vault)?);
            record.auth = Some(auth);
        }
        Ok(())
    }
}

/// An entry may have several, between spaces, as a token request has them.
fn check_scopes(given: Option<&[String]>) -> Result<Vec<String>, Reason> {
    let check = |scope: &str| match text::line(scope, limits::NAME_LENGTH)? {
        scope if text::is_printable_ascii(scope) && !scope.contains(['"', '\\']) => Ok(scope.to_owned()),
        _ => Err(Reason::BadScope),
    };
    let scopes = Vec::from_iter(given.unwrap_or_default().iter().flat_map(|entry| entry.split_whitespace()));
    if scopes.len() > limits::SCOPES {
        return Err(Reason::TooMany { max: limits::SCOPES });
    }
    scopes.into_iter().map(check).collect()
}

fn apply_tls(input: &TlsInput, record: &mut EndpointRecord, vault: &Vault, refusals: &mut Refusals) -> Result<()> {
    let keeps_some = [&input.certificate, &input.key, &input.ca].iter().any(|member| member.is_none());
    let stored = record.tls_credentials.as_ref().filter(|_| keeps_some);
    let mut tls: EndpointTls = stored.map_or(Ok(EndpointTls::default()), |it| vault.open(it, &record.id.to_bytes()))?;
    for (member, given) in
        [(&mut tls.certificate, &input.certificate), (&mut tls.key, &input.key), (&mut tls.ca, &input.ca)]
    {
        if let Some(given) = given {
            *member = text::given(given.as_ref().map(Secret::expose)).map(Secret::new);
        }
    }
    // Removing the certificate removes its key.
    if input.key.is_none() && tls.certificate.is_none() {
        tls.key = None;
    }
    match tls.check() {
        Ok(_) if tls == EndpointTls::default() => (record.tls, record.tls_credentials) = (None, None),
        Ok(shown) => {
            (record.tls_credentials, record.tls) =
                (Some(seal(&tls, &record.tls_credentials, record, vault)?), Some(shown))
        }
        Err(mistakes) => refusals.0.extend(mistakes),
    }
    Ok(())
}

/// Returns `stored` if that has the same value, so that sending a credential again is no change.
fn seal<Value: Serialize + DeserializeOwned + PartialEq>(
    value: &Value,
    stored: &Option<Sealed>,
    record: &EndpointRecord,
    vault: &Vault,
) -> Result<Sealed> {
    let owner = record.id.to_bytes();
    let is_same = |stored: &Sealed| vault.open::<Value>(stored, &owner).is_ok_and(|stored| stored == *value);
    stored.clone().filter(is_same).map_or_else(|| vault.seal(value, &owner), Ok)
}
