use std::{io, sync::Arc};

use carteiro_store::embedded;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::oneshot,
    task::{JoinHandle, JoinSet},
};

use crate::Namespace;

/// Stands between one process and the tests' MongoDB, and can hold back one command. That makes a race, such as a slow
/// read, happen every time and with no timer.
pub struct MongodbProxy {
    pub uri: String,
    trap: Arc<Mutex<Option<Trap>>>,
    task: JoinHandle<()>,
}

struct Trap {
    /// The command's first member, as BSON.
    command: Vec<u8>,
    caught: oneshot::Sender<HeldCommand>,
}

/// The command reaches MongoDB when this is dropped.
pub struct HeldCommand(#[allow(dead_code, reason = "dropping it is the signal")] oneshot::Sender<()>);

impl MongodbProxy {
    pub async fn start(namespace: &Namespace) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let uri = embedded::mongodb_uri(listener.local_addr().unwrap().port(), &namespace.name);
        let (trap, port) = (Arc::<Mutex<Option<Trap>>>::default(), crate::namespace::port(crate::MONGODB_PORT));
        let shared = trap.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                connections.spawn(forward(client, port, shared.clone()));
            }
        });
        Self { uri, trap, task }
    }

    /// Holds back the next `command`, such as `find`, on `collection`. The future resolves once it has come.
    pub fn hold_next(&self, command: &str, collection: &str) -> impl Future<Output = HeldCommand> + use<> {
        self.hold_next_with(bson::doc! { command: collection })
    }

    /// The same for the next command that has the one member of `document`.
    pub fn hold_next_with(&self, document: bson::Document) -> impl Future<Output = HeldCommand> + use<> {
        let document = document.to_vec().unwrap();
        let (caught, held) = oneshot::channel();
        *self.trap.lock() = Some(Trap { command: document[4..document.len() - 1].into(), caught });
        async { tokio::time::timeout(crate::PATIENCE, held).await.expect("the command never came").unwrap() }
    }
}

impl Drop for MongodbProxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn forward(mut client: TcpStream, port: u16, trap: Arc<Mutex<Option<Trap>>>) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    [&client, &server].into_iter().try_for_each(|stream| stream.set_nodelay(true))?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (client.split(), server.split());
    let commands = async {
        loop {
            // Each message begins with its length, which counts those four bytes too.
            let length = from_client.read_u32_le().await?;
            let mut message = length.to_le_bytes().to_vec();
            message.resize(length as usize, 0);
            from_client.read_exact(&mut message[4..]).await?;
            let matches = |trap: &mut Trap| message.windows(trap.command.len()).any(|part| part == trap.command);
            let sprung = trap.lock().take_if(matches);
            if let Some(trap) = sprung {
                let (release, released) = oneshot::channel();
                let _ = trap.caught.send(HeldCommand(release));
                let _ = released.await;
            }
            to_server.write_all(&message).await?;
        }
    };
    tokio::select! {
        outcome = commands => outcome,
        outcome = tokio::io::copy(&mut from_server, &mut to_client) => outcome.map(drop),
    }
}
