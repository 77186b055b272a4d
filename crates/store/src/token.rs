//! Bearer tokens. They are random enough that a plain hash is safe to store.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use bson::Bson;
use carteiro_model::Secret;
use sha2::{Digest, Sha256};

pub fn generate(prefix: &str) -> Secret {
    Secret::new(format!("{prefix}{}", BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())))
}

pub fn hash(token: &str) -> Bson {
    crate::binary(Sha256::digest(token).to_vec())
}

/// What a list shows of a key, so that its holder can tell which it is.
pub fn hint(key: &Secret) -> String {
    let key = key.expose();
    key[key.len() - 4..].into()
}
