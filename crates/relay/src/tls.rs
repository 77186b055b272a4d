//! TLS to PostgreSQL, with the meanings that its own client gives to `sslmode`.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use carteiro_net::tls::{provider, trusting, verifier};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
};

/// The value of `sslrootcert` that names no file.
pub(crate) const SYSTEM_ROOTS: &str = "system";

/// What is checked of the server's certificate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Check {
    Nothing,
    Authority,
    AuthorityAndName,
}

pub(crate) struct Files<'a> {
    pub roots: Option<&'a str>,
    pub certificate: Option<&'a str>,
    pub key: Option<&'a str>,
}

pub(crate) fn config(check: Check, files: Files<'_>, extra_roots: Option<&[u8]>) -> Result<ClientConfig> {
    let authorities = (check != Check::Nothing).then(|| authorities(files.roots, extra_roots)).transpose()?;
    let builder = trusting(Arc::new(Verifier { authorities, check, provider: provider() }))?;
    Ok(match (files.certificate, files.key) {
        (None, None) => builder.with_no_client_auth(),
        (Some(certificate), Some(key)) => {
            let key =
                PrivateKeyDer::from_pem_file(key).context("its sslkey must name a PEM file with a private key")?;
            builder.with_client_auth_cert(certificates(certificate, "sslcert")?, key)?
        }
        _ => bail!("it must have both sslcert and sslkey, or neither"),
    })
}

fn certificates(path: &str, parameter: &str) -> Result<Vec<CertificateDer<'static>>> {
    let fix = || format!("its {parameter} must name a file of PEM certificates, and {path} is not one");
    let found: Vec<_> = CertificateDer::pem_file_iter(path).and_then(Iterator::collect).with_context(fix)?;
    ensure!(!found.is_empty(), fix());
    Ok(found)
}

/// Those of the file alone, or else the system's and `extra_roots`.
fn authorities(file: Option<&str>, extra_roots: Option<&[u8]>) -> Result<Arc<dyn ServerCertVerifier>> {
    let Some(path) = file.filter(|path| *path != SYSTEM_ROOTS) else {
        return Ok(verifier(extra_roots)?);
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates(path, "sslrootcert")?);
    Ok(WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build()?)
}

#[derive(Debug)]
struct Verifier {
    authorities: Option<Arc<dyn ServerCertVerifier>>,
    check: Check,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(authorities) = &self.authorities else { return Ok(ServerCertVerified::assertion()) };
        match authorities.verify_server_cert(own, intermediates, name, ocsp, now) {
            // The name is checked last, so the chain is good.
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if self.check == Check::Authority => Ok(ServerCertVerified::assertion()),
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
