//! What every outgoing TLS connection trusts: the system's roots, and those of `CARTEIRO_CA_FILE`.

use std::sync::Arc;

use rustls::{
    ClientConfig, ConfigBuilder,
    client::{WantsClientCert, danger::ServerCertVerifier},
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, pem::PemObject},
};
use rustls_platform_verifier::Verifier;

use crate::SetupError;

pub(crate) fn parse_roots(pem: Option<&[u8]>) -> Result<Vec<CertificateDer<'static>>, SetupError> {
    let Some(pem) = pem else { return Ok(Vec::new()) };
    let roots: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    roots.ok().filter(|roots| !roots.is_empty()).ok_or(SetupError::Roots)
}

pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(aws_lc_rs::default_provider())
}

pub(crate) fn unusable(error: impl ToString) -> SetupError {
    SetupError::Tls(error.to_string())
}

/// Making one reads the system's roots, so the configurations of all endpoints share it.
pub fn verifier(extra_roots: Option<&[u8]>) -> Result<Arc<dyn ServerCertVerifier>, SetupError> {
    Ok(Arc::new(Verifier::new_with_extra_roots(parse_roots(extra_roots)?, provider()).map_err(unusable)?))
}

pub fn trusting(
    verifier: Arc<dyn ServerCertVerifier>,
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, SetupError> {
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    Ok(builder.map_err(unusable)?.dangerous().with_custom_certificate_verifier(verifier))
}

pub(crate) fn client_config(extra_roots: Option<&[u8]>) -> Result<ClientConfig, SetupError> {
    Ok(trusting(verifier(extra_roots)?)?.with_no_client_auth())
}
