//! The two signatures on every delivery.
//!
//! `<prefix>-Signature` is `t=<seconds>,v1=<hex>` over `<seconds>.<body>`, keyed by the whole secret as text.
//! `webhook-signature`, of Standard Webhooks, is `v1,<base64>` over `<event id>.<seconds>.<body>`, keyed by the
//! secret's decoded bytes.
//!
//! While a rotation overlaps, each header has the new secret's signature and then the old one's.

use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_model::{Reason, Secret, text};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const PREFIX: &str = "whsec_";

pub fn generate_secret() -> Secret {
    Secret::new(format!("{PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>())))
}

/// The caller's own secret once it has been checked, or else a new one.
pub(crate) fn own_or_new(own: Option<&Secret>) -> Result<Secret, Reason> {
    let secret = own.map_or_else(generate_secret, |own| Secret::new(text::trim(own.expose())));
    Signer::new(&secret).map(|_| secret)
}

#[derive(Clone)]
struct Keys {
    branded: Hmac<Sha256>,
    standard: Hmac<Sha256>,
}

#[derive(Clone)]
pub struct Signer(Vec<Keys>);

impl Signer {
    pub fn new(secret: &Secret) -> Result<Self, Reason> {
        Self(Vec::new()).and(secret)
    }

    /// Signs with `secret` as well.
    pub fn and(mut self, secret: &Secret) -> Result<Self, Reason> {
        let decoded = secret.expose().strip_prefix(PREFIX).and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
        let decoded = decoded.filter(|bytes| (24..=64).contains(&bytes.len())).ok_or(Reason::BadSecret)?;
        let keyed = |key: &[u8]| Hmac::new_from_slice(key).map_err(|_| Reason::BadSecret);
        self.0.push(Keys { branded: keyed(secret.expose().as_bytes())?, standard: keyed(&decoded)? });
        Ok(self)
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
