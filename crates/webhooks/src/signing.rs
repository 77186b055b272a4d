//! The two signatures on every delivery.
//!
//! `<prefix>-Signature` is `t=<seconds>,v1=<hex>` over `<seconds>.<body>`, keyed by the whole secret as text.
//! `webhook-signature`, of Standard Webhooks, is `v1,<base64>` over `<event id>.<seconds>.<body>`, keyed by the
//! secret's decoded bytes.

use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_model::{Reason, Secret};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const PREFIX: &str = "whsec_";

pub fn generate_secret() -> Secret {
    Secret::new(format!("{PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>())))
}

/// The caller's own secret once it has been checked, or else a new one.
pub(crate) fn own_or_new(own: Option<&Secret>) -> Result<Secret, Reason> {
    let secret = own.map_or_else(generate_secret, |own| Secret::new(own.expose().trim()));
    Signer::new(&secret).map(|_| secret)
}

#[derive(Clone)]
pub struct Signer {
    branded: Hmac<Sha256>,
    standard: Hmac<Sha256>,
}

impl Signer {
    pub fn new(secret: &Secret) -> Result<Self, Reason> {
        let decoded = secret.expose().strip_prefix(PREFIX).and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
        let decoded = decoded.filter(|bytes| (24..=64).contains(&bytes.len())).ok_or(Reason::BadSecret)?;
        let keyed = |key: &[u8]| Hmac::new_from_slice(key).map_err(|_| Reason::BadSecret);
        Ok(Self { branded: keyed(secret.expose().as_bytes())?, standard: keyed(&decoded)? })
    }

    pub fn branded(&self, seconds: i64, body: &[u8]) -> String {
        let mac = self.branded.clone().chain_update(format!("{seconds}.")).chain_update(body);
        format!("t={seconds},v1={}", hex::encode(mac.finalize().into_bytes()))
    }

    pub fn standard(&self, event_id: &str, seconds: i64, body: &[u8]) -> String {
        let mac = self.standard.clone().chain_update(format!("{event_id}.{seconds}.")).chain_update(body);
        format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
    }
}
