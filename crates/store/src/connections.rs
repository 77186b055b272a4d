//! Makes the clients of MongoDB and Redis.

use std::{
    io::{self, Write},
    os::fd::AsRawFd,
    sync::LazyLock,
    thread,
    time::Duration,
};

use mongodb::{
    Client, Database,
    options::{ClientOptions, ReadConcern, ReadPreference, Tls, WriteConcern},
};
use redis::{ConnectionAddr, IntoConnectionInfo, RedisResult, TlsCertificates};

use crate::OpenError;

const DEFAULT_DATABASE: &str = "carteiro";
/// Short enough that a request is refused within ten seconds when MongoDB is down.
const SERVER_SELECTION: Duration = Duration::from_secs(5);
const CONNECTIONS_IN_A_POOL: u32 = 64;

/// A set of connections to MongoDB. However many queries wait in one, those in another are not held up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pool {
    /// For customers' requests, and all else that is not one of the other two.
    General,
    Publishing,
    /// For fan-out and dispatch.
    Sending,
}

pub(crate) struct Pools([Database; 3]);

impl Pools {
    pub fn open(options: &ClientOptions, extra_roots: Option<&[u8]>) -> Result<Self, OpenError> {
        let open = || Ok::<_, OpenError>(client(options.clone(), extra_roots)?.database(database_name(options)));
        Ok(Self([open()?, open()?, open()?]))
    }

    pub fn database(&self, pool: Pool) -> &Database {
        &self.0[pool as usize]
    }
}

pub(crate) async fn mongodb_options(uri: &str) -> Result<ClientOptions, OpenError> {
    let mut options = ClientOptions::parse(uri).await.map_err(OpenError::MongoUri)?;
    options.write_concern = Some(WriteConcern::majority());
    options.read_concern = Some(ReadConcern::majority());
    options.selection_criteria = Some(ReadPreference::Primary.into());
    options.app_name.get_or_insert_with(|| "carteiro".into());
    options.server_selection_timeout.get_or_insert(SERVER_SELECTION);
    options.max_pool_size.get_or_insert(CONNECTIONS_IN_A_POOL);
    Ok(options)
}

pub(crate) fn database_name(options: &ClientOptions) -> &str {
    options.default_database.as_deref().unwrap_or(DEFAULT_DATABASE)
}

/// A `tlsCAFile` in the URI is trusted alone, as the driver documents.
fn client(mut options: ClientOptions, extra_roots: Option<&[u8]>) -> Result<Client, OpenError> {
    let mut _roots_pipe = None;
    if let (Some(Tls::Enabled(tls)), Some(extra_roots)) = (&mut options.tls, extra_roots)
        && tls.ca_file_path.is_none()
    {
        // The driver takes roots only from one file, which it reads as the client is made. A pipe serves for that, and
        // needs no file system that can be written to.
        let ((reader, mut writer), roots) = (io::pipe().map_err(unusable_roots)?, with_system_roots(extra_roots));
        thread::spawn(move || writer.write_all(&roots));
        tls.ca_file_path = Some(format!("/dev/fd/{}", reader.as_raw_fd()).into());
        _roots_pipe = Some(reader);
    }
    Client::with_options(options).map_err(OpenError::MongoUri)
}

fn unusable_roots(error: io::Error) -> OpenError {
    OpenError::MongoUri(error.into())
}

pub(crate) fn redis_client(url: &str, extra_roots: Option<&[u8]>) -> RedisResult<redis::Client> {
    let info = url.into_connection_info()?;
    match extra_roots.filter(|_| matches!(info.addr(), ConnectionAddr::TcpTls { .. })) {
        Some(extra_roots) => {
            let roots = TlsCertificates { client_tls: None, root_cert: Some(with_system_roots(extra_roots)) };
            redis::Client::build_with_tls(info, roots)
        }
        None => redis::Client::open(info),
    }
}

/// As PEM. Both clients would otherwise trust the extra roots in the place of the usual ones.
fn with_system_roots(extra_roots: &[u8]) -> Vec<u8> {
    // Each client asks for them, and they are read only for the first.
    static SYSTEM_ROOTS: LazyLock<String> = LazyLock::new(|| {
        // Redis's client refuses the whole list if one of them is unusable.
        let is_usable = |root: &_| rustls::RootCertStore::empty().add(Clone::clone(root)).is_ok();
        let system = rustls_native_certs::load_native_certs().certs.into_iter().filter(is_usable);
        pem::encode_many(&system.map(|root| pem::Pem::new("CERTIFICATE", root.to_vec())).collect::<Vec<_>>())
    });
    [SYSTEM_ROOTS.as_bytes(), extra_roots].join(&b'\n')
}
