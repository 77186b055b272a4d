//! The signatures of a delivery.
//!
//! `webhook-signature`, of Standard Webhooks, is on every one. It is `v1,<base64>` over `<event id>.<seconds>.<body>`,
//! keyed by the decoded bytes of a `whsec_` secret, or by the bytes of any other. `<prefix>-Signature` is
//! `t=<seconds>,v1=<hex>` over `<seconds>.<body>`, keyed by the whole secret as text. While a rotation overlaps, each of
//! these has the new secret's signature and then the old one's.
//!
//! A profile's own [`Signature`] has room for one, which is the new secret's.

use std::ops::RangeInclusive;

use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_model::{
    Reason, Secret, limits,
    profile::{Algorithm, Encoding, Profile, Signature, Signed},
    text,
};
use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;
use sha2::{Sha256, Sha512};

pub const PREFIX: &str = "whsec_";
const TEXT_LENGTHS: RangeInclusive<usize> = 8..=256;

pub fn generate_secret() -> Secret {
    Secret::new(format!("{PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>())))
}

/// The caller's own secret once it has been checked, or else a new one.
pub(crate) fn own_or_new(own: Option<&Secret>, profile: &Profile) -> Result<Secret, Reason> {
    let Some(own) = own.map(|own| text::trim(own.expose())) else { return Ok(generate_secret()) };
    match profile.any_secret {
        true if !TEXT_LENGTHS.contains(&own.chars().count()) || own.contains(char::is_control) => {
            Err(Reason::BadTextSecret)
        }
        false if decoded(own, profile.max_secret_bytes).is_none() => Err(match profile.max_secret_bytes {
            limits::SECRET_SIZE => Reason::BadSecret,
            max => Reason::BadLongSecret { max },
        }),
        _ => Ok(Secret::new(own)),
    }
}

/// The key in a secret that has the form of Standard Webhooks.
fn decoded(secret: &str, max: usize) -> Option<Vec<u8>> {
    let key = BASE64_STANDARD.decode(secret.strip_prefix(PREFIX)?).ok()?;
    (24..=max).contains(&key.len()).then_some(key)
}

fn keyed<M: KeyInit>(key: &[u8]) -> M {
    M::new_from_slice(key).expect("an HMAC takes a key of any length")
}

#[derive(Clone)]
struct Keys {
    branded: Hmac<Sha256>,
    standard: Hmac<Sha256>,
    secret: Secret,
}

#[derive(Clone)]
pub struct Signer(Vec<Keys>);

impl Signer {
    /// For a `whsec_` secret.
    pub fn new(secret: &Secret) -> Result<Self, Reason> {
        Self(Vec::new()).and(secret)
    }

    /// Signs with that `whsec_` secret as well.
    pub fn and(mut self, secret: &Secret) -> Result<Self, Reason> {
        decoded(secret.expose(), limits::SECRET_SIZE).ok_or(Reason::BadSecret)?;
        self.0.extend(Self::of_any([secret.clone()]).0);
        Ok(self)
    }

    /// For secrets of any form, newest first.
    pub fn of_any(secrets: impl IntoIterator<Item = Secret>) -> Self {
        Self::decoding_up_to(limits::SECRET_SIZE, secrets)
    }

    /// The same, for secrets that `profile` has accepted.
    pub fn of_profile(profile: &Profile, secrets: impl IntoIterator<Item = Secret>) -> Self {
        // Where any text is a secret, a longer one is such a text. Elsewhere it is from before the limit was lowered.
        Self::decoding_up_to(
            if profile.any_secret { profile.max_secret_bytes } else { limits::LARGEST_SECRET_SIZE },
            secrets,
        )
    }

    fn decoding_up_to(max: usize, secrets: impl IntoIterator<Item = Secret>) -> Self {
        let keys = |secret: Secret| {
            let text = secret.expose().as_bytes();
            Keys {
                branded: keyed(text),
                standard: keyed(decoded(secret.expose(), max).as_deref().unwrap_or(text)),
                secret,
            }
        };
        Self(secrets.into_iter().map(keys).collect())
    }

    /// The value of a profile's own signature header.
    pub fn custom(&self, signature: &Signature, seconds: i64, body: &[u8]) -> String {
        fn digest<M: Mac + KeyInit>(key: &[u8], start: &str, body: &[u8]) -> Vec<u8> {
            keyed::<M>(key).chain_update(start).chain_update(body).finalize().into_bytes().to_vec()
        }
        let key = self.0.first().map_or("", |keys| keys.secret.expose()).as_bytes();
        let start = if signature.signed == Signed::TimestampAndBody { format!("{seconds}.") } else { String::new() };
        let digest = match signature.algorithm {
            Algorithm::Sha1 => digest::<Hmac<Sha1>>(key, &start, body),
            Algorithm::Sha256 => digest::<Hmac<Sha256>>(key, &start, body),
            Algorithm::Sha512 => digest::<Hmac<Sha512>>(key, &start, body),
        };
        let encoded = match signature.encoding {
            Encoding::Hex => hex::encode(digest),
            Encoding::Base64 => BASE64_STANDARD.encode(digest),
        };
        format!("{}{encoded}", signature.prefix)
    }

    pub fn branded(&self, seconds: i64, body: &[u8]) -> String {
        let start = format!("{seconds}.");
        self.0.iter().fold(format!("t={seconds}"), |header, keys| {
            let mac = keys.branded.clone().chain_update(&start).chain_update(body);
            header + ",v1=" + &hex::encode(mac.finalize().into_bytes())
        })
    }

    pub fn standard(&self, event_id: &str, seconds: i64, body: &[u8]) -> String {
        let start = format!("{event_id}.{seconds}.");
        self.0.iter().fold(String::new(), |mut header, keys| {
            let mac = keys.standard.clone().chain_update(&start).chain_update(body);
            header += if header.is_empty() { "v1," } else { " v1," };
            BASE64_STANDARD.encode_string(mac.finalize().into_bytes(), &mut header);
            header
        })
    }
}
