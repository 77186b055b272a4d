//! Trusts an endpoint's own authorities as well as the usual ones.

use std::{fmt, sync::Arc};

use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};

use super::Certificate;
use crate::{SetupError, tls};

pub(super) struct OwnAuthorities {
    authorities: Vec<Certificate>,
    own: Arc<WebPkiServerVerifier>,
    usual: Arc<dyn ServerCertVerifier>,
}

pub(super) fn roots(authorities: &[Certificate]) -> Result<RootCertStore, Error> {
    let mut roots = RootCertStore::empty();
    authorities.iter().try_for_each(|authority| roots.add(authority.der.clone())).map(|()| roots)
}

impl OwnAuthorities {
    pub fn new(authorities: Vec<Certificate>, usual: Arc<dyn ServerCertVerifier>) -> Result<Self, SetupError> {
        let roots = roots(&authorities).map_err(tls::unusable)?;
        let own = WebPkiServerVerifier::builder_with_provider(roots.into(), tls::provider()).build();
        Ok(Self { authorities, own: own.map_err(tls::unusable)?, usual })
    }
}

impl fmt::Debug for OwnAuthorities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("OwnAuthorities")
    }
}

impl ServerCertVerifier for OwnAuthorities {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // A self-signed certificate is often marked as an authority, and no chain may end in one of those.
        if let Some(itself) = self.authorities.iter().find(|authority| authority.der == *server) {
            if now.as_secs() > itself.expires_at.seconds() as u64 {
                return Err(CertificateError::Expired.into());
            }
            verify_server_name(&ParsedCertificate::try_from(server)?, name)?;
            return Ok(ServerCertVerified::assertion());
        }
        match self.own.verify_server_cert(server, intermediates, name, ocsp, now) {
            Err(Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature)) => {
                self.usual.verify_server_cert(server, intermediates, name, ocsp, now)
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.own.verify_tls12_signature(message, server, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.own.verify_tls13_signature(message, server, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.own.supported_verify_schemes()
    }
}
