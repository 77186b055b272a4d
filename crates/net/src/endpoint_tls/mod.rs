//! An endpoint's own TLS settings: the client certificate that it is shown, and the authorities that it alone trusts.

mod verifier;

use std::sync::Arc;

use carteiro_model::{OnField, Reason, Refusal, Secret, Timestamp, Tls, limits, text};
use rustls::{
    ClientConfig,
    client::danger::ServerCertVerifier,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
};
use serde::{Deserialize, Serialize};
use verifier::OwnAuthorities;

use crate::{SetupError, tls};

/// Each member is PEM.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EndpointTls {
    pub certificate: Option<Secret>,
    pub key: Option<Secret>,
    pub ca: Option<Secret>,
}

struct Certificate {
    der: CertificateDer<'static>,
    expires_at: Timestamp,
}

impl EndpointTls {
    /// Returns what may be shown of it, or else each of its mistakes.
    pub fn check(&self) -> Result<Tls, Vec<Refusal>> {
        match (self.identity(), self.authorities()) {
            (Ok(identity), Ok(authorities)) => Ok(Tls {
                certificate_expires_at: identity.map(|(_, expires_at)| expires_at),
                ca_expires_at: first_expiry(&authorities),
            }),
            (identity, authorities) => Err(identity.err().into_iter().chain(authorities.err()).collect()),
        }
    }

    /// `usual` is asked about a server that none of its own authorities vouches for.
    pub(crate) fn client_config(&self, usual: Arc<dyn ServerCertVerifier>) -> Result<ClientConfig, SetupError> {
        let builder = match self.authorities().map_err(tls::unusable)? {
            authorities if authorities.is_empty() => tls::trusting(usual)?,
            authorities => tls::trusting(Arc::new(OwnAuthorities::new(authorities, usual)?))?,
        };
        Ok(match self.identity().map_err(tls::unusable)? {
            Some((identity, _)) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        })
    }

    fn authorities(&self) -> Result<Vec<Certificate>, Refusal> {
        let authorities = self.ca.as_ref().map_or(Ok(Vec::new()), certificates).on("tls.ca")?;
        verifier::roots(&authorities).map_err(|_| Reason::BadCertificate.on("tls.ca"))?;
        Ok(authorities)
    }

    fn identity(&self) -> Result<Option<(CertifiedKey, Timestamp)>, Refusal> {
        let (certificate, key) = match (&self.certificate, &self.key) {
            (None, None) => return Ok(None),
            (Some(certificate), Some(key)) => (certificate, key),
            (Some(_), None) => return Err(Reason::Required.on("tls.key")),
            (None, Some(_)) => return Err(Reason::Required.on("tls.certificate")),
        };
        let chain = certificates(certificate).on("tls.certificate")?;
        let key = PrivateKeyDer::from_pem_slice(unindented(key).on("tls.key")?.as_bytes()).ok();
        let key = key.and_then(|key| tls::provider().key_provider.load_private_key(key).ok());
        let key = key.ok_or(Reason::BadPrivateKey).on("tls.key")?;
        // Not rustls's own check, which cannot read the certificates of version 1 that OpenSSL makes by default.
        let (_, first) = x509_parser::parse_x509_certificate(&chain[0].der)
            .map_err(|_| Reason::BadCertificate.on("tls.certificate"))?;
        if key.public_key().is_none_or(|public| public.as_ref() != first.public_key().raw) {
            return Err(Reason::KeyMismatch.on("tls.key"));
        }
        let identity = CertifiedKey::new(chain.iter().map(|certificate| certificate.der.clone()).collect(), key);
        Ok(first_expiry(&chain).map(|expires_at| (identity, expires_at)))
    }
}

fn first_expiry(certificates: &[Certificate]) -> Option<Timestamp> {
    certificates.iter().map(|certificate| certificate.expires_at).min()
}

/// PEM that was copied from a YAML file or a mail has spaces before each line.
fn unindented(pem: &Secret) -> Result<String, Reason> {
    let lines = pem.expose().lines().map(text::trim).collect::<Vec<_>>().join("\n");
    if lines.len() > limits::PEM_SIZE { Err(Reason::TooManyBytes { max: limits::PEM_SIZE }) } else { Ok(lines) }
}

/// At least one.
fn certificates(pem: &Secret) -> Result<Vec<Certificate>, Reason> {
    let read = |der: CertificateDer<'static>| {
        let seconds = x509_parser::parse_x509_certificate(&der).ok()?.1.validity().not_after.timestamp();
        Some(Certificate { der, expires_at: Timestamp::from_millis(seconds.saturating_mul(1_000)) })
    };
    let found: Option<Vec<_>> =
        CertificateDer::pem_slice_iter(unindented(pem)?.as_bytes()).map(|der| read(der.ok()?)).collect();
    found.filter(|found| !found.is_empty()).ok_or(Reason::BadCertificate)
}
