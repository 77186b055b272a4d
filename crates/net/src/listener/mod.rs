//! The HTTP server. It closes the connections of clients that stall, so that they cannot use up its sockets or keep it
//! from stopping.

mod progress;

use std::{
    io,
    net::SocketAddr,
    pin::{Pin, pin},
    sync::Arc,
    time::Duration,
};

use axum::{Router, body::Body, extract::ConnectInfo, serve::Listener};
use http::Request;
use http_body_util::BodyExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use progress::Progress;
use rustix::process::{Resource, getrlimit};
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    sync::Semaphore,
    time::{Instant, sleep_until, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower_service::Service;

use crate::metered::Metered;

/// The most that one connection buffers, which is also the limit of a request's line and headers.
const BUFFER_BYTES: usize = 128 * 1024;
/// For telling a client that its body came too slowly.
const LAST_ANSWER: Duration = Duration::from_secs(1);

/// As [`TcpListener::bind`], whose queue of 128 would have the system drop connections when many come at once.
pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(4_096)
}

/// Serves plain HTTP until `stop`, and then until the requests under way have been answered.
///
/// The future is boxed so that hyper's generic code is compiled in this crate, which is optimised, and not in the
/// caller's.
pub fn serve_http(
    mut listener: TcpListener,
    router: Router,
    stop: CancellationToken,
) -> Pin<Box<dyn Future<Output = ()> + Send>> {
    // The other half of the process's file descriptors is kept for MongoDB and for deliveries.
    let most = getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize / 2);
    let (sockets, connections) = (Arc::new(Semaphore::new(most.min(Semaphore::MAX_PERMITS))), TaskTracker::new());
    // This has axum build its routes once, and not for each request.
    let router = router.with_state(());
    Box::pin(async move {
        // `accept` never fails: axum waits and tries again.
        while let Some((socket, (stream, peer))) = stop
            .run_until_cancelled(async {
                (sockets.clone().acquire_owned().await, Listener::accept(&mut listener).await)
            })
            .await
        {
            // A token of its own, since every poll of a shared one would take the same lock.
            let serving = serve_connection(stream, peer, router.clone(), stop.child_token());
            connections.spawn(async move {
                let _socket = socket;
                serving.await;
            });
        }
        drop(listener);
        connections.close();
        connections.wait().await;
    })
}

async fn serve_connection(stream: TcpStream, peer: SocketAddr, router: Router, stop: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let progress = Arc::new(Progress::new());
    let service = service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        let (unread_body, unanswered) = progress.begin_request();
        // The closure is dropped along with the body, which is when its handler has read all that it wants.
        let request = request.map(|body| match hyper::body::Body::is_end_stream(&body) {
            true => Body::empty(),
            false => Body::new(body.map_err(move |error| {
                let _ = &unread_body;
                error
            })),
        });
        let answering = router.clone().call(request);
        async move {
            let _unanswered = unanswered;
            answering.await
        }
    });
    let stream = TokioIo::new(Metered::new(stream, progress.clone()));
    let mut connection = pin!(http1::Builder::new().max_buf_size(BUFFER_BYTES).serve_connection(stream, service));

    let mut stopped_at = None;
    while let Some(check_at) = progress.next_check(stopped_at) {
        tokio::select! {
            biased;
            _ = &mut connection => return,
            () = stop.cancelled(), if stopped_at.is_none() => {
                stopped_at = Some(Instant::now());
                connection.as_mut().graceful_shutdown();
            }
            () = sleep_until(check_at) => {}
        }
    }
    progress.time_out();
    let _ = timeout(LAST_ANSWER, connection).await;
}
