//! What every outgoing TLS connection trusts: the system's roots, and those of `CARTEIRO_CA_FILE`.

use std::sync::Arc;

use rustls::{
    ClientConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, pem::PemObject},
};
use rustls_platform_verifier::Verifier;

use crate::SetupError;

pub(crate) fn parse_roots(pem: Option<&[u8]>) -> Result<Vec<CertificateDer<'static>>, SetupError> {
    let Some(pem) = pem else { return Ok(Vec::new()) };
    let roots: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    roots.ok().filter(|roots| !roots.is_empty()).ok_or(SetupError::Roots)
}

pub(crate) fn client_config(extra_roots: Option<&[u8]>) -> Result<ClientConfig, SetupError> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let unusable = |error: rustls::Error| SetupError::Tls(error.to_string());
    let verifier = Verifier::new_with_extra_roots(parse_roots(extra_roots)?, provider.clone()).map_err(unusable)?;
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(unusable)?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}
