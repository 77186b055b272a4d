use std::{
    collections::HashMap,
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use hickory_proto::{
    op::{Message, OpCode, ResponseCode},
    rr::{RData, Record, RecordType, rdata::TXT},
};
use parking_lot::Mutex;
use tokio::{net::UdpSocket, task::JoinHandle};

#[derive(Default)]
struct Zone {
    records: HashMap<String, Vec<RData>>,
    ignored: Vec<RecordType>,
    is_failing: bool,
}

/// A name server on 127.0.0.1 whose answers are never cached, so that a change shows at once.
pub struct NameServer {
    pub address: SocketAddr,
    zone: Arc<Mutex<Zone>>,
    task: JoinHandle<()>,
}

impl NameServer {
    pub async fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let zone = Arc::<Mutex<Zone>>::default();
        Self { address: socket.local_addr().unwrap(), zone: zone.clone(), task: tokio::spawn(serve(socket, zone)) }
    }

    /// # Panics
    /// On an address outside loopback, which a broken guard would then connect to.
    pub fn set(&self, name: &str, addresses: &[&str]) {
        let addresses: Vec<IpAddr> = addresses.iter().map(|address| address.parse().unwrap()).collect();
        assert!(addresses.iter().all(IpAddr::is_loopback));
        self.zone.lock().records.insert(format!("{name}."), addresses.into_iter().map(RData::from).collect());
    }

    pub fn set_texts(&self, name: &str, texts: &[&str]) {
        let records = texts.iter().map(|text| RData::TXT(TXT::try_from(text.to_string()).unwrap()));
        self.zone.lock().records.insert(format!("{name}."), records.collect());
    }

    /// It no longer answers queries of these types, such as `AAAA`.
    pub fn ignore(&self, types: &[&str]) {
        self.zone.lock().ignored = types.iter().map(|name| name.parse().unwrap()).collect();
    }

    /// It answers every query with a failure of its own.
    pub fn fail(&self) {
        self.zone.lock().is_failing = true;
    }
}

impl Drop for NameServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn serve(socket: UdpSocket, zone: Arc<Mutex<Zone>>) {
    let mut packet = [0; 4096];
    while let Ok((length, client)) = socket.recv_from(&mut packet).await {
        let Ok(request) = Message::from_vec(&packet[..length]) else { continue };
        if request.queries.iter().any(|query| zone.lock().ignored.contains(&query.query_type())) {
            continue;
        }
        let mut response = Message::response(request.metadata.id, OpCode::Query);
        for query in request.queries {
            let zone = zone.lock();
            match zone.records.get(&query.name().to_lowercase().to_ascii()) {
                _ if zone.is_failing => response.metadata.response_code = ResponseCode::ServFail,
                Some(records) => {
                    let asked_for = records.iter().filter(|data| data.record_type() == query.query_type()).cloned();
                    response.add_answers(asked_for.map(|data| Record::from_rdata(query.name().clone(), 0, data)));
                }
                None => response.metadata.response_code = ResponseCode::NXDomain,
            }
            response.add_query(query);
        }
        socket.send_to(&response.to_vec().unwrap(), client).await.unwrap();
    }
}
