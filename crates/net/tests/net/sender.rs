//! Real requests, to listeners and a name server of the test's own.

use std::time::Duration;

use bytes::Bytes;
use carteiro_model::ErrorCode;
use carteiro_net::{AddressGuard, EndpointUrl, NetSettings, Outcome, Sender};
use carteiro_testkit::{NameServer, RawReceiver, Receiver, Then, authority};
use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpSocket, UdpSocket},
};

const PATIENT: Duration = Duration::from_secs(60);

pub struct Client {
    sender: Sender,
    pub names: NameServer,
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

    pub async fn start() -> Self {
        Self::allowing("127.0.0.1/32").await
    }

    pub async fn outcome(&self, url: &str, deadline: Duration) -> Outcome {
        self.sender.post(&EndpointUrl::parse(url).unwrap(), Default::default(), "{}".into(), deadline).await.unwrap()
    }

    async fn post_within(&self, url: &str, deadline: Duration) -> (Option<u16>, Option<ErrorCode>) {
        let outcome = self.outcome(url, deadline).await;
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
async fn a_name_with_an_underscore_is_delivered_to() {
    let client = Client::start().await;
    for name in ["my_shop.example.test", "_hooks.example.test", "shop_.example.test"] {
        client.names.set(name, &["127.0.0.1"]);
        let receiver = Receiver::with_identity(&authority().issue(&["*.example.test"]).unwrap()).await;
        assert_eq!(client.post(&format!("https://{name}:{}/", receiver.port)).await, (Some(204), None), "{name}");
    }
}

#[tokio::test]
async fn a_name_server_that_answers_only_for_ipv4_is_enough() {
    let (client, receiver) = (Client::start().await, Receiver::start().await);
    client.names.set("hooks.test", &["127.0.0.1"]);
    client.names.ignore(&["AAAA"]);
    assert_eq!(client.post(&by_name(&receiver)).await, (Some(204), None));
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

#[tokio::test]
async fn a_request_is_repeated_once_if_a_kept_connection_closes_with_no_byte_of_an_answer() {
    const ACCEPTED: &[u8] = b"HTTP/1.1 204 No Content\r\n\r\n";
    let (client, cut_short) = (Client::start().await, (None, Some(ErrorCode::BadResponse)));
    for (last_words, outcome, requests) in [(&b""[..], (Some(204), None), 3), (b"HTTP/1.1 20", cut_short, 2)] {
        let receiver = RawReceiver::start(ACCEPTED, Then::CloseAtNext(last_words)).await;
        assert_eq!(client.post(&receiver.url()).await, (Some(204), None));
        assert_eq!((client.post(&receiver.url()).await, receiver.heads().len()), (outcome, requests));
    }
    let closes_at_once = RawReceiver::start(b"", Then::Close).await;
    assert_eq!((client.post(&closes_at_once.url()).await, closes_at_once.heads().len()), (cut_short, 1));
}

#[tokio::test]
async fn a_receiver_that_stops_reading_does_not_keep_the_body_in_memory() {
    let (client, listener) = (Client::start().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = EndpointUrl::parse(&format!("https://{}/", listener.local_addr().unwrap())).unwrap();
    let tls = authority().issue(&["127.0.0.1"]).unwrap().acceptor().unwrap();
    // Far more than the system's buffers take.
    let body = Bytes::from(vec![0; 64 << 20]);
    let _never_read = tokio::select! {
        outcome = client.sender.post(&url, Default::default(), body.clone(), PATIENT) => panic!("{outcome:?}"),
        stream = async {
            let mut stream = tls.accept(listener.accept().await.unwrap().0).await.unwrap();
            stream.read_u8().await.unwrap();
            stream
        } => stream,
    };
    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(16)).await;
    assert!(body.is_unique());
}
