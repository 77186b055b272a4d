use std::path::Path;

use carteiro_store::embedded::Daemon;
use tokio::net::TcpStream;

/// Runs `program` in `dir`, and waits until it listens on `port`.
pub async fn start_daemon(program: &str, arguments: &[&str], dir: &Path, port: u16) -> Daemon {
    let mut command = Daemon::command(program);
    command.args(arguments).current_dir(dir);
    let mut daemon = Daemon::start("daemon", command, dir).await.unwrap();
    daemon.wait_until(|| async { TcpStream::connect(("127.0.0.1", port)).await.is_ok() }).await.unwrap();
    daemon
}
