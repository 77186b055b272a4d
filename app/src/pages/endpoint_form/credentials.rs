//! The sections for what an endpoint's gateway or firewall asks of its callers.

use carteiro_model::{AuthType, Secret, Timestamp, Tls};
use leptos::prelude::*;

use super::{exposed, section::Section};
use crate::{
    components::{
        field::{Choice, FieldGroup, TextArea, TextField},
        time::sentence_at,
    },
    endpoint_fields::CredentialFields,
    i18n::t,
};

/// The style sheet shows the fields of the type that is chosen.
#[component]
pub fn AuthSection(fields: CredentialFields, stored: Option<AuthType>) -> impl IntoView {
    let CredentialFields { auth, username, password, token_url, client_id, client_secret, scopes, audience, .. } =
        fields;
    let is_used = !auth.is_empty();
    let radio = |(value, label): (&'static str, String)| {
        view! { <Choice kind="radio" name="endpoint[credentials][auth]" value checked=auth == value label /> }
    };
    let radios = [("", t!("auth-none")), ("basic", t!("auth-basic")), ("oauth2", t!("auth-oauth2"))].map(radio);
    let secret = move |name, label: String, typed: Option<Secret>, of: AuthType| {
        let placeholder = if stored == Some(of) { t!("header-kept") } else { String::new() };
        view! { <TextField name label value=exposed(typed) placeholder /> }
    };
    let fields = &["auth", "username", "password", "tokenUrl", "client", "scopes", "audience"];
    view! {
        <Section title=t!("form-auth") is_used fields>
            <FieldGroup field="auth" label=t!("field-auth") hint=t!("field-auth-hint")>
                <div class="choices">{radios.into_iter().collect_view()}</div>
            </FieldGroup>
            <div class="pair of-basic">
                {secret("endpoint[credentials][username]", t!("field-username"), username, AuthType::Basic)}
                {secret("endpoint[credentials][password]", t!("field-password"), password, AuthType::Basic)}
            </div>
            <div class="stack of-oauth2">
                <TextField
                    name="endpoint[credentials][tokenUrl]"
                    label=t!("field-token-url")
                    value=token_url
                    hint=t!("field-token-url-hint")
                    keyboard="url"
                    placeholder="https://auth.example.com/oauth/token"
                />
                <div class="pair">
                    {secret("endpoint[credentials][clientId]", t!("field-client-id"), client_id, AuthType::OAuth2)}
                    {secret("endpoint[credentials][clientSecret]", t!("field-client-secret"), client_secret, AuthType::OAuth2)}
                    <TextField name="endpoint[credentials][scopes]" label=t!("field-scopes") value=scopes hint=t!("field-token-scopes-hint") />
                    <TextField name="endpoint[credentials][audience]" label=t!("field-audience") value=audience hint=t!("field-audience-hint") />
                </div>
            </div>
        </Section>
    }
    .into_any()
}

#[component]
pub fn TlsSection(fields: CredentialFields, tls: Option<Tls>) -> impl IntoView {
    let CredentialFields { certificate, private_key, ca, remove, .. } = fields;
    let is_used =
        tls.is_some() || [&certificate, &private_key, &ca].into_iter().flatten().any(|it| !it.expose().is_empty());
    let (certificate_expiry, ca_expiry) =
        (tls.and_then(|tls| tls.certificate_expires_at), tls.and_then(|tls| tls.ca_expires_at));
    let placeholder = |expiry: Option<Timestamp>, blank: &str| expiry.map_or(blank.into(), |_| t!("header-kept"));
    let removal = move |value: &'static str, expiry: Option<Timestamp>, label: String| {
        let (expiry, checked) = (expiry?, remove.iter().any(|name| name == value));
        Some(view! {
            <div>
                <p class="hint">{sentence_at("certificate-stored", expiry)}</p>
                <Choice kind="checkbox" name="endpoint[credentials][remove][]" value checked label />
            </div>
        })
    };
    view! {
        <Section title=t!("form-tls") is_used fields=&["certificate", "privateKey", "ca"]>
            <TextArea
                name="endpoint[credentials][certificate]"
                label=t!("field-certificate")
                value=exposed(certificate)
                hint=t!("field-certificate-hint")
                placeholder=placeholder(certificate_expiry, "-----BEGIN CERTIFICATE-----")
            />
            <TextArea
                name="endpoint[credentials][privateKey]"
                label=t!("field-private-key")
                value=exposed(private_key)
                hint=t!("field-private-key-hint")
                placeholder=placeholder(certificate_expiry, "-----BEGIN PRIVATE KEY-----")
            />
            {removal("certificate", certificate_expiry, t!("certificate-remove"))}
            <TextArea
                name="endpoint[credentials][ca]"
                label=t!("field-ca")
                value=exposed(ca)
                hint=t!("field-ca-hint")
                placeholder=placeholder(ca_expiry, "-----BEGIN CERTIFICATE-----")
            />
            {removal("ca", ca_expiry, t!("ca-remove"))}
        </Section>
    }
    .into_any()
}
