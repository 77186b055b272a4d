//! Each way in which a connection can fail has its own `errorDetail`.

use std::time::Duration;

use carteiro_model::{ErrorCode, ErrorDetail};
use carteiro_net::loopback::Identity;
use carteiro_store::embedded::free_port;
use carteiro_testkit::{IdentityFiles, RawReceiver, Receiver, SilentHost, Then, authority, start_daemon};
use time::OffsetDateTime;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::sender::Client;

const DAY: Duration = Duration::from_hours(24);

impl Client {
    async fn failure(&self, url: &str) -> (ErrorCode, ErrorDetail) {
        let outcome = self.outcome(url, Duration::from_secs(60)).await;
        outcome.error.zip(outcome.detail).unwrap_or_else(|| panic!("{outcome:?}"))
    }
}

#[tokio::test]
async fn a_certificate_is_expired_early_for_another_name_or_untrusted() {
    let (client, now, ours) = (Client::start().await, OffsetDateTime::now_utc(), &["127.0.0.1"]);
    for (identity, detail) in [
        (authority().issue_for(ours, now - DAY * 2..now - DAY), ErrorDetail::CertificateExpired),
        (authority().issue_for(ours, now + DAY..now + DAY * 2), ErrorDetail::CertificateNotYetValid),
        (authority().issue(&["other.test"]), ErrorDetail::CertificateWrongName),
        (Identity::new_authority().unwrap().issue(ours), ErrorDetail::CertificateUntrusted),
        (Identity::new_authority(), ErrorDetail::CertificateUntrusted),
    ] {
        let receiver = Receiver::with_identity(&identity.unwrap()).await;
        assert_eq!(client.failure(&receiver.url()).await, (ErrorCode::Tls, detail));
        assert_eq!(receiver.count(), 0);
    }
}

/// Rustls cannot be made to offer these, so the receiver is OpenSSL's.
#[tokio::test]
async fn a_receiver_has_only_cbc_ciphers_or_an_old_version_or_wants_a_client_certificate() {
    let (client, files) = (Client::start().await, IdentityFiles::default());
    for (options, detail) in [
        (&["-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-SHA256"][..], ErrorDetail::NoSharedCipher),
        (&["-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0"], ErrorDetail::TlsVersionUnsupported),
        (&["-tls1_3", "-Verify", "1"], ErrorDetail::ClientCertificateRequired),
    ] {
        let port = free_port().unwrap();
        let address = format!("127.0.0.1:{port}");
        let arguments = [&["s_server", "-www", "-accept", &address, "-cert", &files.certificate_and_key], options];
        let openssl = start_daemon("openssl", &arguments.concat(), files.dir.path(), port).await;
        assert_eq!(client.failure(&format!("https://{address}/")).await, (ErrorCode::Tls, detail));
        openssl.stop().await.unwrap();
    }
}

#[tokio::test]
async fn a_port_is_closed_or_speaks_something_else() {
    let client = Client::start().await;
    let closed = format!("https://127.0.0.1:{}/", free_port().unwrap());
    assert_eq!(client.failure(&closed).await, (ErrorCode::Connect, ErrorDetail::ConnectionRefused));

    let plain = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/", plain.local_addr().unwrap());
    let serving = carteiro_net::serve_http(plain, axum::Router::new(), CancellationToken::new());
    let _server = AbortOnDropHandle::new(tokio::spawn(serving));
    assert_eq!(client.failure(&url).await, (ErrorCode::Tls, ErrorDetail::NotTls));

    for (answer, detail) in [(&b"SSH-2.0-Other\r\n"[..], ErrorDetail::NotHttp), (b"", ErrorDetail::ConnectionReset)] {
        let receiver = RawReceiver::start(answer, Then::Close).await;
        assert_eq!(client.failure(&receiver.url()).await, (ErrorCode::BadResponse, detail));
    }
}

#[tokio::test]
async fn a_name_does_not_exist_or_its_name_server_fails() {
    let client = Client::start().await;
    client.names.set_texts("no-address.test", &["text"]);
    for url in ["https://missing.test/", "https://no-address.test/"] {
        assert_eq!(client.failure(url).await, (ErrorCode::Dns, ErrorDetail::NameNotFound));
    }
    client.names.fail();
    assert_eq!(client.failure("https://hooks.test/").await, (ErrorCode::Dns, ErrorDetail::DnsFailure));
}

#[tokio::test(start_paused = true)]
async fn a_name_server_or_a_host_is_silent() {
    let (client, host) = (Client::start().await, SilentHost::start().await);
    client.names.ignore(&["A", "AAAA"]);
    assert_eq!(client.failure("https://hooks.test/").await, (ErrorCode::Dns, ErrorDetail::DnsTimeout));
    assert_eq!(client.failure(&host.url()).await, (ErrorCode::Connect, ErrorDetail::ConnectionTimeout));
}
