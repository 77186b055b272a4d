//! Real requests, to listeners and a name server of the test's own.

use std::time::Duration;

use carteiro_model::ErrorCode;
use carteiro_net::{AddressGuard, EndpointUrl, NetSettings, Sender, loopback::Identity};
use carteiro_testkit::{NameServer, RawReceiver, Receiver, Then, authority};
use tokio::net::{TcpListener, TcpSocket, UdpSocket};

const PATIENT: Duration = Duration::from_secs(60);

struct Client {
    sender: Sender,
    names: NameServer,
}

impl Client {
    async fn allowing(network: &str) -> Self {
        let names = NameServer::start().await;
        let settings = NetSettings {
            guard: AddressGuard::new(vec![network.parse().unwrap()], Vec::new()),
            extra_roots: Some(authority().certificate.clone().into()),
            name_servers: vec![names.address],
        };
        Self { sender: Sender::new(&settings).unwrap(), names }
    }

    async fn start() -> Self {
        Self::allowing("127.0.0.1/32").await
    }

    async fn post_within(&self, url: &str, deadline: Duration) -> (Option<u16>, Option<ErrorCode>) {
        let url = EndpointUrl::parse(url).unwrap();
        let outcome = self.sender.post(&url, Default::default(), "{}".into(), deadline).await.unwrap();
        (outcome.status.map(|status| status.as_u16()), outcome.error)
    }

    async fn post(&self, url: &str) -> (Option<u16>, Option<ErrorCode>) {
        self.post_within(url, PATIENT).await
    }
}

fn by_name(receiver: &Receiver) -> String {
    format!("https://hooks.test:{}/hook", receiver.port)
}

#[tokio::test]
async fn the_status_decides_and_no_redirect_is_followed() {
    let (client, receiver) = (Client::start().await, Receiver::start().await);
    let (redirect, refusal) = (Some(ErrorCode::Redirect), Some(ErrorCode::HttpStatus));
    for (status, error) in [(200, None), (299, None), (301, redirect), (307, redirect), (400, refusal), (503, refusal)]
    {
        receiver.answer([status]);
        assert_eq!(client.post(&receiver.url()).await, (Some(status), error));
    }
    assert_eq!(receiver.received().iter().map(|request| &request.path).collect::<Vec<_>>(), ["/hook"; 6]);
    assert_eq!(receiver.connections(), 1, "the connection is used again, whatever the status");
}

#[tokio::test]
async fn an_answer_with_one_forbidden_address_is_blocked_whole() {
    let (client, receiver) = (Client::start().await, Receiver::start().await);
    for mixed in [["127.0.0.1", "127.0.0.2"], ["127.0.0.2", "127.0.0.1"], ["127.0.0.1", "::1"]] {
        client.names.set("hooks.test", &mixed);
        assert_eq!(client.post(&by_name(&receiver)).await, (None, Some(ErrorCode::BlockedAddress)), "{mixed:?}");
    }
    assert_eq!(receiver.connections(), 0);

    client.names.set("hooks.test", &["127.0.0.1"]);
    assert_eq!(client.post(&by_name(&receiver)).await, (Some(204), None));
}

#[tokio::test]
async fn a_literal_or_localhost_is_checked_at_each_request() {
    let (client, receiver) = (Client::allowing("127.0.0.2/32").await, Receiver::start().await);
    for url in [receiver.url(), format!("https://localhost:{}/", receiver.port)] {
        assert_eq!(client.post(&url).await, (None, Some(ErrorCode::BlockedAddress)));
    }
    assert_eq!(receiver.connections(), 0);
}

#[tokio::test]
async fn a_certificate_for_another_name_or_from_a_stranger_is_a_tls_error() {
    let client = Client::start().await;
    client.names.set("hooks.test", &["127.0.0.1"]);
    let wrong_name = authority().issue(&["other.test"]).unwrap();
    let untrusted = Identity::new_authority().unwrap().issue(&["hooks.test"]).unwrap();
    for identity in [wrong_name, untrusted] {
        let receiver = Receiver::with_identity(&identity).await;
        assert_eq!(client.post(&by_name(&receiver)).await, (None, Some(ErrorCode::Tls)));
        assert_eq!(receiver.count(), 0);
    }
}

#[tokio::test]
async fn an_unknown_name_is_a_dns_error() {
    assert_eq!(Client::start().await.post("https://missing.test/").await, (None, Some(ErrorCode::Dns)));
}

#[tokio::test(start_paused = true)]
async fn a_silent_name_server_is_a_dns_error_before_the_request_times_out() {
    let silent = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let settings = NetSettings { name_servers: vec![silent.local_addr().unwrap()], ..NetSettings::default() };
    let client = Client { sender: Sender::new(&settings).unwrap(), names: NameServer::start().await };
    let outcome = client.post_within("https://hooks.test/", Duration::from_secs(10)).await;
    assert_eq!(outcome, (None, Some(ErrorCode::Dns)));
}

#[tokio::test]
async fn a_closed_port_is_a_connect_error() {
    let unlistening = TcpSocket::new_v4().unwrap();
    unlistening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("https://{}/", unlistening.local_addr().unwrap());
    assert_eq!(Client::start().await.post(&url).await, (None, Some(ErrorCode::Connect)));
}

#[tokio::test]
async fn silence_after_the_handshake_is_a_timeout() {
    let (client, receiver) = (Client::start().await, Receiver::start().await);
    receiver.hold(true);
    assert_eq!(client.post_within(&receiver.url(), Duration::from_millis(300)).await, (None, Some(ErrorCode::Timeout)));
}

#[tokio::test(start_paused = true)]
async fn silence_before_it_is_a_connect_error() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/", silent.local_addr().unwrap());
    let outcome = Client::start().await.post_within(&url, Duration::from_secs(10)).await;
    assert_eq!(outcome, (None, Some(ErrorCode::Connect)));
}

#[tokio::test]
async fn an_answer_that_is_not_http_is_a_bad_response() {
    let client = Client::start().await;
    for answer in [&b"SSH-2.0-Other\r\n"[..], b"", b"HTTP/1.1 20"] {
        let receiver = RawReceiver::start(answer, Then::Close).await;
        assert_eq!(client.post(&receiver.url()).await, (None, Some(ErrorCode::BadResponse)));
    }
}

#[tokio::test]
async fn a_body_that_is_endless_stalled_or_cut_short_does_not_change_the_outcome() {
    let client = Client::start().await;
    for then in [Then::Repeat(&[b'x'; 1024]), Then::Hang, Then::Close] {
        let receiver = RawReceiver::start(b"HTTP/1.1 200 OK\r\nContent-Length: 999999999999\r\n\r\nx", then).await;
        assert_eq!(client.post(&receiver.url()).await, (Some(200), None));
    }
}

#[tokio::test]
async fn a_host_is_reached_when_one_of_its_addresses_refuses_or_is_silent() {
    let receiver = Receiver::start().await;
    let post = async |addresses: &[&str]| {
        let client = Client::allowing("127.0.0.0/30").await;
        client.names.set("hooks.test", addresses);
        client.post_within(&by_name(&receiver), Duration::from_secs(10)).await
    };
    assert_eq!(post(&["127.0.0.2"]).await, (None, Some(ErrorCode::Connect)));
    assert_eq!(post(&["127.0.0.2", "127.0.0.1"]).await, (Some(204), None));

    // A listener whose backlog is full drops new connections without a word.
    let silent = TcpSocket::new_v4().unwrap();
    silent.bind(([127, 0, 0, 2], receiver.port).into()).unwrap();
    let silent = silent.listen(0).unwrap();
    let _filler = tokio::net::TcpStream::connect(silent.local_addr().unwrap()).await.unwrap();
    assert_eq!(post(&["127.0.0.2", "127.0.0.1"]).await, (Some(204), None));
}

#[tokio::test]
async fn a_pooled_connection_that_the_receiver_closed_is_replaced() {
    let client = Client::start().await;
    let receiver = RawReceiver::start(b"HTTP/1.1 204 No Content\r\nConnection: keep-alive\r\n\r\n", Then::Close).await;
    for _ in 0..5 {
        assert_eq!(client.post(&receiver.url()).await, (Some(204), None));
    }
    assert_eq!(receiver.heads().len(), 5);
}
