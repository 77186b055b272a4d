//! The network. Every webhook request passes the address guard, whether its URL has an address or a name.

mod endpoint_tls;
mod guard;
mod inspector;
mod listener;
pub mod loopback;
mod mail;
mod metered;
mod proxy;
mod public_url;
mod readable_url;
mod resolver;
mod sender;
pub mod tls;
mod url;

pub use endpoint_tls::EndpointTls;
pub use guard::AddressGuard;
pub use inspector::Inspector;
pub use listener::{listen, serve_http};
pub use mail::{Branding, Mail, MailError, MailSettings, Mailer};
pub use proxy::Proxy;
pub use public_url::{PublicUrl, hostname, web_address};
pub use readable_url::{decoded_url, readable_url};
pub use sender::{LocalFault, NetSettings, Outcome, RetryAfter, Sender, SetupError};
pub use url::EndpointUrl;
