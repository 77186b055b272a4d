//! Encryption at rest, with XChaCha20-Poly1305.

use std::str::FromStr;

use bson::Bson;
use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use hmac::{Hmac, Mac};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::{Error, Result, binary};

const KEY_ID: usize = 4;
const NONCE: usize = 24;

#[derive(Clone)]
pub struct EncryptionKey {
    /// Stored with each value, to tell a wrong key from damaged data and to let keys be rotated.
    id: [u8; KEY_ID],
    cipher: XChaCha20Poly1305,
    /// Derived, so that no key does two jobs.
    digest_key: [u8; 32],
}

impl FromStr for EncryptionKey {
    type Err = hex::FromHexError;

    fn from_str(digits: &str) -> Result<Self, Self::Err> {
        let key: [u8; 32] = hex::FromHex::from_hex(digits)?;
        let digest = Sha256::new().chain_update("carteiro key id").chain_update(key).finalize();
        let digest_key = Sha256::new().chain_update("carteiro digest key").chain_update(key).finalize().into();
        Ok(Self { id: std::array::from_fn(|at| digest[at]), cipher: XChaCha20Poly1305::new(&key.into()), digest_key })
    }
}

/// The key's id, a nonce, and the encrypted JSON of a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Sealed(#[serde(with = "serde_bytes")] pub(crate) Vec<u8>);

impl From<Sealed> for Bson {
    fn from(sealed: Sealed) -> Self {
        binary(sealed.0)
    }
}

pub struct Vault {
    current: Option<EncryptionKey>,
    previous: Option<EncryptionKey>,
}

impl Vault {
    pub(crate) fn new(current: Option<EncryptionKey>, previous: Option<EncryptionKey>) -> Self {
        Self { current, previous }
    }

    pub fn has_key(&self) -> bool {
        self.current.is_some()
    }

    /// `owner` must be given again to open it, so a value copied to another row is useless.
    pub fn seal(&self, value: &impl Serialize, owner: &[u8]) -> Result<Sealed> {
        self.encrypt(&serde_json::to_vec(value).map_err(Error::fault)?, owner)
    }

    pub fn open<T: DeserializeOwned>(&self, sealed: &Sealed, owner: &[u8]) -> Result<T> {
        serde_json::from_slice(&self.decrypt(sealed, owner)?).map_err(|_| damaged())
    }

    /// Tells values apart without keeping them. Nobody can try guesses against it without the key.
    pub fn digest(&self, value: &str) -> Result<Bson> {
        let mac = Hmac::<Sha256>::new_from_slice(&self.key()?.digest_key).map_err(Error::fault)?;
        Ok(binary(mac.chain_update(value).finalize().into_bytes().to_vec()))
    }

    /// The same value under the current key, or `None` when it already is.
    pub fn reseal(&self, sealed: &Sealed, owner: &[u8]) -> Result<Option<Sealed>> {
        let is_current = sealed.0.starts_with(&self.key()?.id);
        (!is_current).then(|| self.encrypt(&self.decrypt(sealed, owner)?, owner)).transpose()
    }

    fn encrypt(&self, plain: &[u8], owner: &[u8]) -> Result<Sealed> {
        let key = self.key()?;
        let nonce: [u8; NONCE] = rand::random();
        let encrypted = key.cipher.encrypt(&nonce.into(), Payload { msg: plain, aad: owner }).map_err(Error::fault)?;
        Ok(Sealed([&key.id[..], &nonce, &encrypted].concat()))
    }

    fn decrypt(&self, sealed: &Sealed, owner: &[u8]) -> Result<Vec<u8>> {
        let mut keys = [self.key()?].into_iter().chain(&self.previous);
        let (key, rest) = keys.find_map(|key| Some((key, sealed.0.strip_prefix(&key.id)?))).ok_or_else(|| {
            Error::fault("a stored secret was encrypted with another key; set WEBHOOK_SECRET_KEY_PREVIOUS to that one")
        })?;
        let (nonce, encrypted) = rest.split_first_chunk::<NONCE>().ok_or_else(damaged)?;
        key.cipher.decrypt(nonce.into(), Payload { msg: encrypted, aad: owner }).map_err(|_| damaged())
    }

    fn key(&self) -> Result<&EncryptionKey> {
        self.current.as_ref().ok_or_else(|| carteiro_model::Reason::WebhooksUnavailable.into())
    }
}

fn damaged() -> Error {
    Error::fault("a stored secret is damaged")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vault(digit: &str) -> Vault {
        Vault::new(Some(digit.repeat(64).parse().unwrap()), None)
    }

    #[test]
    fn a_value_opens_only_with_its_key_and_owner() {
        let sealed = vault("a").seal(&"whsec_1", b"ours").unwrap();
        assert_eq!(vault("A").open::<String>(&sealed, b"ours").unwrap(), "whsec_1");
        assert!(vault("a").open::<String>(&sealed, b"theirs").unwrap_err().to_string().contains("damaged"));
        assert!(vault("b").open::<String>(&sealed, b"ours").unwrap_err().to_string().contains("another key"));
    }
}
