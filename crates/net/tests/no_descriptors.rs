//! A binary of its own, since the limit that it lowers is the whole process's.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::time::Duration;

use carteiro_net::{AddressGuard, EndpointUrl, NetSettings, Sender};
use carteiro_testkit::{NameServer, Receiver, authority};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

#[tokio::test]
async fn running_out_of_file_descriptors_is_our_fault_and_no_outcome() {
    let (names, receiver) = (NameServer::start().await, Receiver::start().await);
    names.set("hooks.test", &["127.0.0.1"]);
    let settings = NetSettings {
        guard: AddressGuard::new(vec!["127.0.0.1/32".parse().unwrap()], Vec::new()),
        extra_roots: Some(authority().certificate.clone().into()),
        name_servers: vec![names.address],
    };
    let (sender, usual) = (Sender::new(&settings).unwrap(), getrlimit(Resource::Nofile));
    for url in [receiver.url(), format!("https://hooks.test:{}/", receiver.port)] {
        let url = EndpointUrl::parse(&url).unwrap();
        let post = || sender.post(&url, Default::default(), "{}".into(), Duration::from_secs(60));
        setrlimit(Resource::Nofile, Rlimit { current: Some(0), ..usual }).unwrap();
        let starved = post().await;
        setrlimit(Resource::Nofile, usual).unwrap();
        assert!(starved.unwrap_err().to_string().contains("Too many open files"));
        assert_eq!(post().await.unwrap().error, None);
    }
}
