use std::{net::SocketAddr, pin::Pin};

use axum::{Router, serve::ListenerExt};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

/// Serves plain HTTP until `stop`, and then until the requests under way have been answered.
///
/// The future is boxed so that hyper's generic code is compiled in this crate, which is optimised, and not in the
/// caller's.
pub fn serve_http(
    listener: TcpListener,
    router: Router,
    stop: CancellationToken,
) -> Pin<Box<dyn Future<Output = ()> + Send>> {
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving = axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>());
    // It never fails: axum waits and tries again when it cannot accept a connection.
    Box::pin(async { drop(serving.with_graceful_shutdown(stop.cancelled_owned()).await) })
}
