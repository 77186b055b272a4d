use std::{
    env, fs,
    os::unix::fs::{PermissionsExt, chown},
    path::PathBuf,
};

use carteiro_store::embedded::{self, Daemon};
use tempfile::TempDir;
use tokio::process::Command;
use tokio_postgres::{Client, NoTls};

use crate::authority;

const NOBODY: u32 = 65_534;

/// A real PostgreSQL on 127.0.0.1. The user `relay` gets in only over TLS, with the password `pass-word`, and the user
/// `holder` only with a client certificate. The server's own certificate is for `127.0.0.1` alone.
pub struct Postgres {
    pub port: u16,
    dir: TempDir,
    daemon: Option<Daemon>,
}

fn program(name: &str) -> String {
    let folder = env::var("CARTEIRO_TEST_POSTGRES").expect("run the tests with ./x test, which installs PostgreSQL");
    format!("{folder}/{name}")
}

/// The user to run it as, if not this one. It refuses to run as root.
fn other_user() -> Option<u32> {
    rustix::process::geteuid().is_root().then_some(NOBODY)
}

impl Postgres {
    pub async fn start() -> Self {
        let mut this = Self { port: embedded::free_port().unwrap(), dir: TempDir::new().unwrap(), daemon: None };
        chown(this.dir.path(), other_user(), None).unwrap();
        let mut initdb = Command::new(program("initdb"));
        initdb.args(["--pgdata=data", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync"]);
        let made = this.as_its_user(&mut initdb).output().await.unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));

        let identity = authority().issue(&["127.0.0.1"]).unwrap();
        let settings =
            "listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\nssl = on\nssl_ca_file = 'root.crt'";
        let access = "host all postgres 127.0.0.1/32 trust\n\
                      hostssl all relay 127.0.0.1/32 scram-sha-256\n\
                      hostssl all holder 127.0.0.1/32 trust clientcert=verify-ca\n";
        this.write("postgresql.conf", &format!("port = {}\n{settings}\n", this.port));
        this.write("pg_hba.conf", access);
        this.write("server.crt", &identity.certificate);
        this.write("server.key", &identity.key);
        this.write("root.crt", &authority().certificate);
        this.start_again().await;
        let users = "CREATE USER relay PASSWORD 'pass-word'; CREATE USER holder IN ROLE relay";
        this.client().await.batch_execute(users).await.unwrap();
        this
    }

    fn as_its_user<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        other_user().into_iter().fold(command.current_dir(self.dir.path()), |command, user| command.uid(user).gid(user))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join("data").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o600)).unwrap();
        chown(self.path(name), other_user(), None).unwrap();
    }

    /// Has it take client certificates from this authority, once it starts again.
    pub fn trust_clients_of(&self, certificate: &str) {
        self.write("root.crt", certificate);
    }

    pub async fn start_again(&mut self) {
        let mut command = Daemon::command(&program("postgres"));
        self.as_its_user(command.args(["-D", "data"]));
        let mut daemon = Daemon::start("postgres", command, self.dir.path()).await.unwrap();
        daemon.wait_until(|| async { self.try_client("postgres").await.is_ok() }).await.unwrap();
        self.daemon = Some(daemon);
    }

    /// At once, and as in a crash.
    pub async fn kill(&mut self) {
        let mut stop = Command::new(program("pg_ctl"));
        stop.args(["stop", "--pgdata=data", "--mode=immediate", "--silent"]);
        assert!(self.as_its_user(&mut stop).status().await.unwrap().success());
        self.daemon.take().unwrap().stop().await.unwrap();
    }

    /// The password is escaped, as one with an `@` or a `:` would have to be.
    pub fn url(&self) -> String {
        format!("postgres://relay:pass%2Dword@127.0.0.1:{}/postgres", self.port)
    }

    /// A connection of its own, as the superuser.
    pub async fn client(&self) -> Client {
        self.client_of("postgres").await
    }

    pub async fn client_of(&self, database: &str) -> Client {
        self.try_client(database).await.unwrap()
    }

    async fn try_client(&self, database: &str) -> Result<Client, tokio_postgres::Error> {
        let (client, socket) =
            tokio_postgres::connect(&format!("postgres://postgres@127.0.0.1:{}/{database}", self.port), NoTls).await?;
        tokio::spawn(socket);
        Ok(client)
    }
}
