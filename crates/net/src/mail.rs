//! Mail over SMTP, to the operator's own relay.

use std::{
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use carteiro_model::{Timestamp, text::Email};
use lettre::{
    AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::{
        Mailbox, MultiPart, SinglePart,
        header::{HeaderName, HeaderValue},
    },
    transport::smtp::{
        self,
        client::{Certificate, Tls, TlsParameters},
        extension::ClientId,
    },
};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use url::Url;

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

/// What an adopter's brand adds to a [`Mail`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Branding {
    /// It replaces the name in the `From` header.
    pub sender: Option<String>,
    /// The same message as the mail's text.
    pub html: String,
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
    /// Sending it again would get the same answer.
    #[error("the mail was refused for good: {0}")]
    Refused(String),
    #[error("TLS for mail could not be set up ({0}); install the system's CA certificates, and check CARTEIRO_CA_FILE")]
    Tls(String),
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
        Self::trusting(settings, None)
    }

    /// `extra_roots` are PEM certificates to trust beside the system's.
    pub fn trusting(settings: MailSettings<'_>, extra_roots: Option<&[u8]>) -> Result<Self, MailError> {
        let header = HeaderName::new_from_ascii(settings.idempotency_header.into());
        let url = Url::parse(settings.smtp_url).map_err(|_| MailError::Url)?;
        let mut transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).map_err(|_| MailError::Url)?;
        let from: Mailbox = settings.from.and_then(|from| from.parse().ok()).ok_or(MailError::From)?;
        // The URL's path gives the hello name. Without one it would be `[127.0.0.1]`, which some relays refuse.
        if url.path().len() <= 1 {
            let domain = crate::hostname(from.email.domain()).ok_or(MailError::From)?;
            transport = transport.hello_name(ClientId::Domain(domain));
        }
        if let Some(roots) = extra_roots {
            transport = transport.tls(tls_of(&url, roots).map_err(|error| MailError::Tls(error.to_string()))?);
        }
        Ok(Self {
            transport: transport.build(),
            from,
            allowlist: settings.allowlist.iter().map(|entry| entry.to_lowercase()).collect(),
            idempotency_header: header.map_err(|_| MailError::Header)?,
        })
    }

    /// Mail to someone outside the allowlist is dropped, which counts as done.
    pub async fn send(&self, mail: &Mail) -> Result<(), MailError> {
        self.send_branded(mail, None).await
    }

    pub async fn send_branded(&self, mail: &Mail, branding: Option<&Branding>) -> Result<(), MailError> {
        if !self.allows(mail.to.as_str()) {
            return Ok(());
        }
        let sender = branding.and_then(|branding| branding.sender.clone()).or(self.from.name.clone());
        let headers = Message::builder()
            .from(Mailbox::new(sender, self.from.email.clone()))
            .to(Mailbox::new(None, mail.to.as_str().parse().map_err(refused)?))
            .subject(&mail.subject)
            .date(UNIX_EPOCH + mail.date.since(Timestamp::EPOCH))
            .message_id(Some(format!("<{}@{}>", mail.key, self.from.email.domain())))
            .raw_header(HeaderValue::new(self.idempotency_header.clone(), mail.key.clone()));
        let text = SinglePart::plain(mail.text.clone());
        let message = match branding {
            // The boundary would otherwise be random, and a retry would not be the same mail.
            Some(Branding { html, .. }) => {
                let parts = MultiPart::alternative().boundary(format!("=_{}", mail.date.millis())).singlepart(text);
                headers.multipart(parts.singlepart(SinglePart::html(html.clone())))
            }
            None => headers.singlepart(text),
        };
        let message = message.map_err(refused)?;
        let sent = timeout(DEADLINE, self.transport.send(message)).await.map_err(not_sent)?;
        sent.map(drop).map_err(|error| if is_final(&error) { refused(error) } else { not_sent(error) })
    }

    fn allows(&self, address: &str) -> bool {
        let matches = |entry: &String| entry == address || (entry.starts_with('@') && address.ends_with(entry));
        self.allowlist.is_empty() || self.allowlist.iter().any(matches)
    }
}

/// The kind of TLS that `url` asks for. The transport reads that from the URL too, but takes no roots with it.
fn tls_of(url: &Url, extra_roots: &[u8]) -> Result<Tls, smtp::Error> {
    let asked = url.query_pairs().find(|(name, _)| name == "tls").map(|(_, value)| value);
    let kind = match (url.scheme(), asked.as_deref()) {
        ("smtps", _) => Tls::Wrapper,
        (_, None) => return Ok(Tls::None),
        (_, Some("opportunistic")) => Tls::Opportunistic,
        (_, Some(_)) => Tls::Required,
    };
    let parameters = TlsParameters::builder(url.host_str().unwrap_or_default().into());
    parameters.add_root_certificate(Certificate::from_pem(extra_roots)?).build().map(kind)
}

/// A 5xx reply is final, except that a 53x refuses our login and not the mail. The operator can still mend that.
fn is_final(error: &smtp::Error) -> bool {
    error.is_permanent() && error.status().is_some_and(|code| u16::from(code) / 10 != 53)
}

fn refused(cause: impl ToString) -> MailError {
    MailError::Refused(cause.to_string())
}

fn not_sent(cause: impl ToString) -> MailError {
    MailError::NotSent(cause.to_string())
}
