//! What leaves the process. Every request passes the address guard, whether its URL has an address or a name.

mod guard;
pub mod loopback;
mod resolver;
mod sender;
mod url;

pub use guard::AddressGuard;
pub use sender::{LocalFault, NetSettings, Outcome, Sender, SetupError};
pub use url::EndpointUrl;
