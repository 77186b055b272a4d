use std::fs;

use tempfile::TempDir;

use crate::authority;

/// A certificate for `127.0.0.1` from the tests' authority, in the files that other servers take one from.
pub struct IdentityFiles {
    pub authority: String,
    pub certificate: String,
    pub key: String,
    pub certificate_and_key: String,
    pub dir: TempDir,
}

impl Default for IdentityFiles {
    fn default() -> Self {
        let (identity, dir) = (authority().issue(&["127.0.0.1"]).unwrap(), TempDir::new().unwrap());
        let write = |name: &str, text: &str| {
            fs::write(dir.path().join(name), text).unwrap();
            dir.path().join(name).display().to_string()
        };
        Self {
            authority: write("authority.pem", &authority().certificate),
            certificate: write("certificate.pem", &identity.certificate),
            key: write("key.pem", &identity.key),
            certificate_and_key: write("both.pem", &(identity.certificate.clone() + &identity.key)),
            dir,
        }
    }
}
