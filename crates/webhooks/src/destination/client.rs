//! What an endpoint's requests are made with: its connections, and its `Authorization` header. These outlive its
//! snapshots and its leases.

use std::{collections::HashMap, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use carteiro_model::{Auth, AuthType, EndpointId, Secret, profile::Profile};
use carteiro_net::{EndpointTls, Sender};
use carteiro_store::{Error, Result, Sealed, Store};
use http::HeaderValue;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::oauth2::Tokens;

const FORGOTTEN_AFTER: Duration = Duration::from_mins(5);

/// A user name and its password, or a client's id and its secret.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Credentials {
    pub id: Secret,
    pub secret: Secret,
}

/// An endpoint's `auth` and `tls`, as they are stored.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ClientSettings {
    /// With its [`Credentials`].
    pub auth: Option<(Auth, Sealed)>,
    /// An [`EndpointTls`].
    pub tls: Option<Sealed>,
}

pub(crate) struct Client {
    pub(super) sender: Sender,
    pub(super) authorization: Authorization,
}

pub(super) enum Authorization {
    None,
    Basic(HeaderValue),
    OAuth2(Box<Tokens>),
}

pub(super) fn sensitive(text: String) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(text).map_err(Error::fault)?;
    value.set_sensitive(true);
    Ok(value)
}

pub(super) fn basic(name: &str, password: &str) -> Result<HeaderValue> {
    sensitive(format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{password}"))))
}

struct Own {
    settings: ClientSettings,
    client: Arc<Client>,
    used_at: Instant,
}

/// One client that most endpoints share, and one for each that has credentials or an authority of its own.
pub(crate) struct Clients {
    store: Store,
    shared: Arc<Client>,
    own: Mutex<HashMap<EndpointId, Own>>,
}

impl Clients {
    pub fn new(store: Store, sender: Sender) -> Self {
        Self { store, shared: Client { sender, authorization: Authorization::None }.into(), own: Mutex::default() }
    }

    /// A change of `settings` gives a new client, which has neither the old one's connections nor its token.
    pub fn of(&self, endpoint: EndpointId, settings: ClientSettings, profile: &Profile) -> Result<Arc<Client>> {
        if settings == ClientSettings::default() {
            return Ok(self.shared.clone());
        }
        if let Some(own) = self.own.lock().get_mut(&endpoint).filter(|own| own.settings == settings) {
            own.used_at = Instant::now();
            return Ok(own.client.clone());
        }
        let client = Arc::new(self.make(endpoint, &settings, profile)?);
        self.own.lock().insert(endpoint, Own { settings, client: client.clone(), used_at: Instant::now() });
        Ok(client)
    }

    fn make(&self, endpoint: EndpointId, settings: &ClientSettings, profile: &Profile) -> Result<Client> {
        let (vault, owner) = (self.store.vault(), endpoint.to_bytes());
        let sender = match &settings.tls {
            Some(tls) => self.shared.sender.with_tls(&vault.open::<EndpointTls>(tls, &owner)?).map_err(Error::fault)?,
            None => self.shared.sender.clone(),
        };
        let Some((auth, credentials)) = &settings.auth else {
            return Ok(Client { sender, authorization: Authorization::None });
        };
        let credentials: Credentials = vault.open(credentials, &owner)?;
        let authorization = match auth.kind {
            AuthType::Basic => Authorization::Basic(basic(credentials.id.expose(), credentials.secret.expose())?),
            AuthType::OAuth2 => Authorization::OAuth2(
                Tokens::new(auth, &credentials, profile.plain_http, self.store.clock().clone())?.into(),
            ),
        };
        Ok(Client { sender, authorization })
    }

    pub fn forget_unused(&self) {
        self.own.lock().retain(|_, Own { client, used_at, .. }| {
            let has_token = matches!(&client.authorization, Authorization::OAuth2(tokens) if tokens.has_good_token());
            has_token || used_at.elapsed() < FORGOTTEN_AFTER
        });
    }
}
