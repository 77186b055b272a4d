use anyhow::{Result, ensure};
use clap::Subcommand;

use super::data_dir::DataDir;

#[derive(Subcommand)]
pub enum Secrets {
    /// Move stored secrets from WEBHOOK_SECRET_KEY_PREVIOUS to WEBHOOK_SECRET_KEY, while the servers run
    Reencrypt(DataDir),
}

impl Secrets {
    pub async fn run(self) -> Result<()> {
        let Self::Reencrypt(dir) = self;
        let services = dir.services().await?;
        let keys = &services.settings.store;
        ensure!(keys.encryption_key.is_some(), "WEBHOOK_SECRET_KEY is not set; set it to the new key");
        ensure!(
            keys.previous_encryption_key.is_some(),
            "WEBHOOK_SECRET_KEY_PREVIOUS is not set; set it to the old key"
        );
        let endpoints = services.webhooks.reencrypt_secrets().await?;
        println!("Values re-encrypted: {}", endpoints.moved + services.store.reencrypt_answers().await?);
        let some: Vec<_> = endpoints.unreadable.iter().take(5).map(ToString::to_string).collect();
        ensure!(
            some.is_empty(),
            "neither key opens the secrets of some endpoints ({} in all, such as {}); \
             set WEBHOOK_SECRET_KEY_PREVIOUS to the key that they were stored with, and run this again",
            endpoints.unreadable.len(),
            some.join(", "),
        );
        println!("Every stored secret now uses WEBHOOK_SECRET_KEY.");
        Ok(())
    }
}
