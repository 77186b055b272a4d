//! How long the HTTP server keeps a connection. The runtime's clock is paused, and only these tests move it.

use std::{net::SocketAddr, time::Duration};

use axum::{Router, body::Bytes, routing::post};
use futures_util::FutureExt;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::{self, JoinHandle},
    time,
};
use tokio_util::sync::CancellationToken;

const REQUEST: &[u8] = b"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi";
const HEAD_OF_A_LARGE_ONE: &[u8] = b"POST / HTTP/1.1\r\nContent-Length: 2000000\r\n\r\n";

async fn serve(stop: &CancellationToken) -> (SocketAddr, JoinHandle<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let slowly = post(|| time::sleep(Duration::from_secs(8)));
    let router = Router::new().route("/", post(async |_: Bytes| {})).route("/slowly", slowly);
    (listener.local_addr().unwrap(), tokio::spawn(carteiro_net::serve_http(listener, router, stop.clone())))
}

/// Lets the server take in what has been sent. The clock would jump ahead if the test ever waited for a socket.
async fn settle() {
    for _ in 0..50 {
        task::spawn_blocking(|| ()).await.unwrap();
        // The task can have ended before it is awaited, and then the runtime has not looked at its sockets.
        task::yield_now().await;
    }
}

async fn let_pass(seconds: u64) {
    for _ in 0..seconds {
        time::advance(Duration::from_secs(1)).await;
        settle().await;
    }
}

struct Client(TcpStream);

impl Client {
    async fn sending(address: SocketAddr, bytes: &[u8]) -> Self {
        let stream = std::net::TcpStream::connect(address).unwrap();
        stream.set_nonblocking(true).and_then(|()| stream.set_nodelay(true)).unwrap();
        let mut client = Self(TcpStream::from_std(stream).unwrap());
        settle().await;
        client.send(bytes).await;
        client
    }

    async fn send(&mut self, bytes: &[u8]) {
        for part in bytes.chunks(32 * 1024) {
            // It fails once the server has closed the connection, which `news` tells.
            let _ = self.0.write_all(part).now_or_never().unwrap();
            settle().await;
        }
    }

    /// The status of what has been answered since the last call, and whether the connection is still open.
    fn news(&mut self) -> (Option<u16>, bool) {
        let mut answer = Vec::new();
        let is_open = self.0.read_to_end(&mut answer).now_or_never().is_none();
        (String::from_utf8_lossy(&answer).split(' ').nth(1).map(|status| status.parse().unwrap()), is_open)
    }
}

#[tokio::test(start_paused = true)]
async fn silent_half_sent_and_trickling_connections_are_closed_after_twenty_seconds() {
    let (address, _) = serve(&CancellationToken::new()).await;
    let mut clients = Vec::new();
    for first in [&b""[..], &REQUEST[..20], b"POST / HTTP/1.1\r\nX-Trickle: ", HEAD_OF_A_LARGE_ONE] {
        clients.push(Client::sending(address, first).await);
    }
    for _ in 0..19 {
        let_pass(1).await;
        clients[2].send(b"x").await;
        clients[3].send(b"x").await;
    }
    assert_eq!(Vec::from_iter(clients.iter_mut().map(Client::news)), [(None, true); 4]);
    let_pass(3).await;
    let closed = [(None, false), (None, false), (None, false), (Some(400), false)];
    assert_eq!(Vec::from_iter(clients.iter_mut().map(Client::news)), closed);
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_has_been_served_may_idle_for_two_minutes_but_not_stall() {
    let (address, _) = serve(&CancellationToken::new()).await;
    let (mut idle, mut stalling) = (Client::sending(address, REQUEST).await, Client::sending(address, REQUEST).await);
    assert_eq!([idle.news(), stalling.news()], [(Some(200), true); 2]);
    let_pass(30).await;
    stalling.send(&REQUEST[..20]).await;
    let_pass(22).await;
    assert_eq!(stalling.news(), (None, false));

    let_pass(67).await;
    idle.send(REQUEST).await;
    assert_eq!(idle.news(), (Some(200), true));
    let_pass(122).await;
    assert_eq!(idle.news(), (None, false));
}

#[tokio::test(start_paused = true)]
async fn a_large_body_that_keeps_coming_gets_more_time() {
    let (address, _) = serve(&CancellationToken::new()).await;
    let mut client = Client::sending(address, HEAD_OF_A_LARGE_ONE).await;
    for _ in 0..16 {
        let_pass(2).await;
        client.send(&[b'x'; 125_000]).await;
    }
    assert_eq!(client.news(), (Some(200), true));
}

#[tokio::test(start_paused = true)]
async fn stopping_waits_for_a_handler_but_not_for_a_client() {
    let stop = CancellationToken::new();
    let (address, server) = serve(&stop).await;
    let mut clients = Vec::new();
    for first in [&b""[..], REQUEST, &REQUEST[..20], HEAD_OF_A_LARGE_ONE, b"POST /slowly HTTP/1.1\r\n\r\n"] {
        clients.push(Client::sending(address, first).await);
    }
    stop.cancel();
    settle().await;
    let_pass(5).await;
    assert_eq!(Vec::from_iter(clients.iter_mut().map(|client| client.news().1)), [false, false, false, false, true]);
    assert!(!server.is_finished());
    let_pass(4).await;
    assert_eq!((clients[4].news(), server.is_finished()), ((Some(200), false), true));
}
