//! The folder where `carteiro local` keeps its data and settings, and where the helper commands find them.

use std::{
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io::Write,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result};
use carteiro_net::loopback::Identity;
use carteiro_store::Clock;
use clap::Args;

use crate::{
    logging,
    services::Services,
    settings::{Settings, Variables},
};

const ENV: &str = "env";
pub const LISTEN_SECRET: &str = "CARTEIRO_LISTEN_SECRET";
pub const AUTHORITY: &str = "ca";
pub const RECEIVER: &str = "localhost";

#[derive(Args)]
pub struct DataDir {
    /// Where `carteiro local` keeps its data and settings
    #[arg(long = "data-dir", value_name = "DIR", default_value = ".carteiro")]
    pub path: PathBuf,
}

impl DataDir {
    pub fn create(&self) -> Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.path)
            .and_then(|()| fs::set_permissions(&self.path, Permissions::from_mode(0o700)))
            .with_context(|| {
                format!("--data-dir must be a folder that can be written, and {} is not", self.path.display())
            })
    }

    /// `None` while another process has it. The system lets go of it when the file is dropped or its holder dies.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let file = File::create(self.path.join(format!("{name}.lock")))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Whether `carteiro local` has run in it.
    pub fn exists(&self) -> bool {
        self.path.join(ENV).exists()
    }

    pub fn saved(&self) -> Result<Variables> {
        Variables::of_file(&self.path.join(ENV))
    }

    /// The saved settings, except where a real variable is set.
    pub fn variables(&self) -> Result<Variables> {
        Ok(self.saved()?.under(Variables::of_process()))
    }

    pub async fn services(&self) -> Result<Arc<Services>> {
        // An upgrade of the database may make it wait, and says so in the log.
        logging::start(&self.variables()?, logging::Format::Text)?;
        Services::open(Settings::read(&self.variables()?)?, Clock::system()).await
    }

    /// The likeliest fix when a helper command cannot start.
    pub fn start_local_first(&self) -> String {
        format!("start `carteiro local` first, with the same --data-dir ({})", self.path.display())
    }

    /// Sets one line of the settings, and keeps the others as they were written.
    pub fn save(&self, name: &str, value: &str) -> Result<()> {
        let path = self.path.join(ENV);
        let old = if path.exists() { fs::read_to_string(path)? } else { String::new() };
        let mut lines: Vec<_> = old.lines().map(str::to_owned).collect();
        let line = format!("{name}={}", quoted(value));
        match lines.iter_mut().rfind(|line| line.split_once('=').is_some_and(|(known, _)| known.trim() == name)) {
            Some(known) => *known = line,
            None => lines.push(line),
        }
        self.write(ENV, &(lines.join("\n") + "\n"))
    }

    pub fn certificate_path(&self, name: &str) -> PathBuf {
        self.path.join(format!("{name}.pem"))
    }

    pub fn identity(&self, name: &str) -> Result<Identity> {
        let read = |path: PathBuf| fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()));
        Ok(Identity {
            certificate: read(self.certificate_path(name))?,
            key: read(self.path.join(format!("{name}-key.pem")))?,
        })
    }

    /// The certificate is written last, so that it is never there without its key.
    pub fn save_identity(&self, name: &str, identity: &Identity) -> Result<()> {
        self.write(&format!("{name}-key.pem"), &identity.key)?;
        self.write(&format!("{name}.pem"), &identity.certificate)
    }

    /// Replaces a file whole or not at all, since losing the encryption key would lose every secret.
    fn write(&self, name: &str, text: &str) -> Result<()> {
        let draft = self.path.join(format!("{name}.new"));
        let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        Ok(fs::rename(draft, self.path.join(name))?)
    }
}

/// As a shell reads it back.
pub fn quoted(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./:,=?@+".contains(letter));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
