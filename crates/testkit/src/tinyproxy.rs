use std::fs;

use carteiro_store::embedded::{self, Daemon};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::start_daemon;

/// A real `tinyproxy` on 127.0.0.1, which takes the user `carteiro` with the password `pass-word`.
pub struct Tinyproxy {
    pub port: u16,
    dir: TempDir,
    daemon: Option<Daemon>,
}

impl Tinyproxy {
    pub async fn start() -> Self {
        let mut this = Self { port: embedded::free_port().unwrap(), dir: TempDir::new().unwrap(), daemon: None };
        let settings = "Listen 127.0.0.1\nLogLevel Connect\nLogFile \"requests.log\"\nBasicAuth carteiro pass-word";
        fs::write(this.dir.path().join("settings"), format!("Port {}\n{settings}\n", this.port)).unwrap();
        this.start_again().await;
        this
    }

    pub async fn start_again(&mut self) {
        self.daemon = Some(start_daemon("tinyproxy", &["-d", "-c", "settings"], self.dir.path(), self.port).await);
    }

    pub async fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.daemon.take().unwrap().stop().await.unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        let id = self.daemon.as_ref().and_then(Daemon::process_id).unwrap();
        kill_process(Pid::from_raw(id as i32).unwrap(), signal).unwrap();
    }

    /// The password is escaped, as one with an `@` or a `:` would have to be.
    pub fn url(&self) -> String {
        format!("http://carteiro:pass%2Dword@127.0.0.1:{}", self.port)
    }

    /// The host and port of each tunnel that it has been asked for.
    pub fn targets(&self) -> Vec<String> {
        let log = fs::read_to_string(self.dir.path().join("requests.log")).unwrap();
        log.lines().filter_map(|line| Some(line.split_once("): CONNECT ")?.1.split(' ').next()?.into())).collect()
    }
}
