use std::sync::Arc;

use parking_lot::Mutex;
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinHandle,
};

/// Accepts connections, and then neither reads nor writes. A request to it hangs with its body still unsent.
pub struct SilentHost {
    port: u16,
    open: Arc<Mutex<Vec<TcpStream>>>,
    task: JoinHandle<()>,
}

impl SilentHost {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, open) = (listener.local_addr().unwrap().port(), Arc::<Mutex<Vec<_>>>::default());
        let kept = open.clone();
        let task = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                kept.lock().push(stream);
            }
        });
        Self { port, open, task }
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}/hook", self.port)
    }

    /// Those since it last hung up.
    pub fn connections(&self) -> usize {
        self.open.lock().len()
    }

    pub async fn wait_for(&self, count: usize) {
        crate::eventually(&format!("{count} connections"), async || self.connections() >= count).await;
    }

    pub fn hang_up(&self) {
        self.open.lock().clear();
    }
}

impl Drop for SilentHost {
    fn drop(&mut self) {
        self.task.abort();
    }
}
