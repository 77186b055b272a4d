//! Bearer tokens. They are random enough that a plain hash is safe to store.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use bson::Bson;
use carteiro_model::Secret;
use sha2::{Digest, Sha256};

pub(crate) fn generate(prefix: &str) -> Secret {
    Secret::new(format!("{prefix}{}", BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())))
}

pub(crate) fn hash(token: &str) -> Bson {
    carteiro_store::binary(Sha256::digest(token).to_vec())
}
