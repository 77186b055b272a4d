//! Mail over SMTP, to the operator's own relay.

use std::{
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use carteiro_model::{Timestamp, text::Email};
use lettre::{
    AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::{
        Mailbox,
        header::{ContentType, HeaderName, HeaderValue},
    },
};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

/// The transport's own timeout covers only connecting.
const DEADLINE: Duration = Duration::from_secs(15);

pub struct MailSettings<'a> {
    pub smtp_url: &'a str,
    pub from: Option<&'a str>,
    /// Addresses and `@domain`s. When it is empty, everyone may be mailed.
    pub allowlist: Vec<String>,
    pub idempotency_header: &'a str,
}

/// Sending the same one twice gives the same bytes, which is what lets a provider drop the repeat.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mail {
    /// The idempotency key, and the local part of the `Message-ID`.
    pub key: String,
    pub to: Email,
    pub subject: String,
    pub text: String,
    pub date: Timestamp,
}

#[derive(Debug, thiserror::Error)]
pub enum MailError {
    #[error("CARTEIRO_SMTP_URL is not valid; write it as smtps://user:password@host, or smtp://host:587?tls=required")]
    Url,
    #[error("CARTEIRO_MAIL_FROM must be set along with CARTEIRO_SMTP_URL, as in `Acme <webhooks@example.com>`")]
    From,
    #[error("CARTEIRO_MAIL_IDEMPOTENCY_HEADER is not valid; set it to the name of a mail header")]
    Header,
    #[error("the mail could not be sent: {0}")]
    NotSent(String),
}

#[derive(Clone)]
pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    allowlist: Arc<[String]>,
    idempotency_header: HeaderName,
}

impl Mailer {
    pub fn new(settings: MailSettings<'_>) -> Result<Self, MailError> {
        let header = HeaderName::new_from_ascii(settings.idempotency_header.into());
        Ok(Self {
            transport: AsyncSmtpTransport::<Tokio1Executor>::from_url(settings.smtp_url)
                .map_err(|_| MailError::Url)?
                .build(),
            from: settings.from.and_then(|from| from.parse().ok()).ok_or(MailError::From)?,
            allowlist: settings.allowlist.iter().map(|entry| entry.to_lowercase()).collect(),
            idempotency_header: header.map_err(|_| MailError::Header)?,
        })
    }

    /// Mail to someone outside the allowlist is dropped, which counts as done.
    pub async fn send(&self, mail: &Mail) -> Result<(), MailError> {
        if !self.allows(mail.to.as_str()) {
            return Ok(());
        }
        let message = Message::builder()
            .from(self.from.clone())
            .to(Mailbox::new(None, mail.to.as_str().parse().map_err(not_sent)?))
            .subject(&mail.subject)
            .date(UNIX_EPOCH + mail.date.since(Timestamp::EPOCH))
            .message_id(Some(format!("<{}@{}>", mail.key, self.from.email.domain())))
            .raw_header(HeaderValue::new(self.idempotency_header.clone(), mail.key.clone()))
            .header(ContentType::TEXT_PLAIN)
            .body(mail.text.clone())
            .map_err(not_sent)?;
        timeout(DEADLINE, self.transport.send(message)).await.map_err(not_sent)?.map(drop).map_err(not_sent)
    }

    fn allows(&self, address: &str) -> bool {
        let matches = |entry: &String| entry == address || (entry.starts_with('@') && address.ends_with(entry));
        self.allowlist.is_empty() || self.allowlist.iter().any(matches)
    }
}

fn not_sent(cause: impl ToString) -> MailError {
    MailError::NotSent(cause.to_string())
}
