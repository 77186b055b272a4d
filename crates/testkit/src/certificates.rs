//! Certificates of the kinds that customers bring.

use std::sync::Arc;

use carteiro_net::loopback::Identity;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, date_time_ymd};
use rustls::{
    RootCertStore, ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::WebPkiClientVerifier,
};

fn as_authority(hosts: &[&str]) -> CertificateParams {
    let mut params = CertificateParams::new(Vec::from_iter(hosts.iter().map(ToString::to_string))).unwrap();
    params.distinguished_name.push(DnType::CommonName, "A customer's authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

/// An authority that is also the certificate of `hosts`, as `openssl req -x509` makes one.
pub fn self_signed(hosts: &[&str]) -> Identity {
    let key = KeyPair::generate().unwrap();
    Identity { certificate: as_authority(hosts).self_signed(&key).unwrap().pem(), key: key.serialize_pem() }
}

/// A client certificate from an authority that [`self_signed`] made. It expires as `year` begins.
pub fn for_a_client(authority: &Identity, year: i32) -> Identity {
    let issuer = Issuer::new(as_authority(&[]), KeyPair::from_pem(&authority.key).unwrap());
    let (mut params, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    params.not_after = date_time_ymd(year, 1, 1);
    Identity { certificate: params.signed_by(&key, &issuer).unwrap().pem(), key: key.serialize_pem() }
}

/// For a server that takes only clients whose certificates are from `authority`.
pub(crate) fn requiring_clients_of(authority: &Identity, own: &Identity) -> Arc<ServerConfig> {
    let der = |identity: &Identity| CertificateDer::from_pem_slice(identity.certificate.as_bytes()).unwrap();
    let (provider, mut roots) = (Arc::new(aws_lc_rs::default_provider()), RootCertStore::empty());
    roots.add(der(authority)).unwrap();
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap();
    let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = PrivateKeyDer::from_pem_slice(own.key.as_bytes()).unwrap();
    config.with_client_cert_verifier(clients).with_single_cert(vec![der(own)], key).unwrap().into()
}
