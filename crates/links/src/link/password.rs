use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use carteiro_model::{Reason, Secret, limits};
use carteiro_store::{Error, Result};
use tokio::{sync::Semaphore, task::spawn_blocking};

/// Each one takes 19 MiB and a core.
static AT_ONCE: Semaphore = Semaphore::const_new(2);

async fn hashing<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let _turn = AT_ONCE.acquire().await.map_err(Error::fault)?;
    spawn_blocking(work).await.map_err(Error::fault)
}

pub(crate) async fn matches(password: &Secret, hash: &str) -> Result<bool> {
    let (password, hash) = (password.clone(), PasswordHash::new(hash).map_err(Error::fault)?);
    hashing(move || Argon2::default().verify_password(password.expose().as_bytes(), &hash).is_ok()).await
}

/// Keeps the `current` hash when it is of the same password, so that setting that again changes nothing.
pub(super) async fn hash(password: Option<&Secret>, current: Option<&str>) -> Result<Option<String>> {
    let Some(password) = password.cloned() else { return Ok(None) };
    if password.expose().trim().is_empty() {
        return Err(Reason::Malformed { detail: "it is blank; send null for none".into() }.on("password").into());
    }
    if password.expose().chars().nth(limits::NAME_LENGTH).is_some() {
        return Err(Reason::TooLong { max: limits::NAME_LENGTH }.on("password").into());
    }
    if let Some(current) = current
        && matches(&password, current).await?
    {
        return Ok(Some(current.into()));
    }
    let hash = hashing(move || Argon2::default().hash_password(password.expose().as_bytes())).await?;
    Ok(Some(hash.map_err(Error::fault)?.to_string()))
}
