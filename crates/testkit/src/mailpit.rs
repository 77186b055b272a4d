use carteiro_store::embedded::{Daemon, free_port};
use serde_json::Value;
use tempfile::TempDir;

use crate::{eventually, json::text};

/// A real SMTP server on loopback, which keeps what it is sent.
pub struct Mailpit {
    smtp_port: u16,
    http_port: u16,
    options: Vec<String>,
    dir: TempDir,
    daemon: Option<Daemon>,
}

#[derive(Debug, PartialEq)]
pub struct Mail {
    pub to: String,
    pub subject: String,
    pub text: String,
    pub html: String,
    pub headers: Value,
}

impl Mailpit {
    pub async fn start() -> Self {
        Self::with_options(&[]).await
    }

    pub async fn with_options(options: &[&str]) -> Self {
        let options = options.iter().map(ToString::to_string).collect();
        let (smtp_port, http_port) = (free_port().unwrap(), free_port().unwrap());
        let mut mailpit = Self { smtp_port, http_port, options, dir: TempDir::new().unwrap(), daemon: None };
        mailpit.come_back().await;
        mailpit
    }

    pub async fn go_down(&mut self) {
        self.daemon.take().unwrap().stop().await.unwrap();
    }

    pub async fn come_back(&mut self) {
        let mut command = Daemon::command("mailpit");
        command
            .args(["--disable-version-check", "--smtp-disable-rdns", "--database"])
            .arg(self.dir.path().join("mail.db"));
        command
            .args([format!("--smtp=127.0.0.1:{}", self.smtp_port), format!("--listen=127.0.0.1:{}", self.http_port)]);
        command.args(&self.options);
        let mut daemon = Daemon::start("mailpit", command, self.dir.path()).await.unwrap();
        for port in [self.smtp_port, self.http_port] {
            daemon
                .wait_until(|| async { tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok() })
                .await
                .unwrap();
        }
        self.daemon = Some(daemon);
    }

    pub fn smtp_url(&self) -> String {
        format!("smtp://127.0.0.1:{}", self.smtp_port)
    }

    /// By recipient, and then oldest first.
    pub async fn mails(&self) -> Vec<Mail> {
        let (client, mut mails) =
            (reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(), Vec::new());
        let get = async |path: &str| {
            let response = client.get(format!("http://127.0.0.1:{}{path}", self.http_port)).send().await.unwrap();
            serde_json::from_slice::<Value>(&response.error_for_status().unwrap().bytes().await.unwrap()).unwrap()
        };
        for listed in get("/api/v1/messages").await["messages"].as_array().unwrap().iter().rev() {
            let path = format!("/api/v1/message/{}", text(&listed["ID"]));
            let (message, headers) = (get(&path).await, get(&format!("{path}/headers")).await);
            let (to, subject) = (text(&message["To"][0]["Address"]), text(&message["Subject"]));
            mails.push(Mail { to, subject, text: text(&message["Text"]), html: text(&message["HTML"]), headers });
        }
        mails.sort_by(|a, b| a.to.cmp(&b.to));
        mails
    }

    pub async fn wait_for(&self, count: usize) -> Vec<Mail> {
        eventually("mail", async || self.mails().await.len() >= count).await;
        self.mails().await
    }
}
