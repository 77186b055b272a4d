use std::{
    collections::HashMap,
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use hickory_proto::{
    op::{Message, OpCode, ResponseCode},
    rr::{RData, Record},
};
use parking_lot::Mutex;
use tokio::{net::UdpSocket, task::JoinHandle};

type Zone = Arc<Mutex<HashMap<String, Vec<IpAddr>>>>;

/// A name server on 127.0.0.1 whose answers are never cached, so that a change shows at once.
pub struct NameServer {
    pub address: SocketAddr,
    zone: Zone,
    task: JoinHandle<()>,
}

impl NameServer {
    pub async fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let zone = Zone::default();
        Self { address: socket.local_addr().unwrap(), zone: zone.clone(), task: tokio::spawn(serve(socket, zone)) }
    }

    /// # Panics
    /// On an address outside loopback, which a broken guard would then connect to.
    pub fn set(&self, name: &str, addresses: &[&str]) {
        let addresses: Vec<IpAddr> = addresses.iter().map(|address| address.parse().unwrap()).collect();
        assert!(addresses.iter().all(IpAddr::is_loopback));
        self.zone.lock().insert(format!("{name}."), addresses);
    }
}

impl Drop for NameServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn serve(socket: UdpSocket, zone: Zone) {
    let mut packet = [0; 4096];
    while let Ok((length, client)) = socket.recv_from(&mut packet).await {
        let Ok(request) = Message::from_vec(&packet[..length]) else { continue };
        let mut response = Message::response(request.metadata.id, OpCode::Query);
        for query in request.queries {
            match zone.lock().get(&query.name().to_lowercase().to_ascii()) {
                Some(addresses) => {
                    let data = addresses.iter().map(|address| RData::from(*address));
                    let asked_for = data.filter(|data| data.record_type() == query.query_type());
                    response.add_answers(asked_for.map(|data| Record::from_rdata(query.name().clone(), 0, data)));
                }
                None => response.metadata.response_code = ResponseCode::NXDomain,
            }
            response.add_query(query);
        }
        socket.send_to(&response.to_vec().unwrap(), client).await.unwrap();
    }
}
