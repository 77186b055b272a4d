use std::{
    env, fs,
    process::{Child, Command, ExitStatus, Stdio},
};

use carteiro_store::embedded::Daemon;
use carteiro_testkit::eventually;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

/// The binary under test, with none of the developer's own settings.
pub fn carteiro(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_carteiro"));
    command.args(arguments).env_clear().env("PATH", env::var_os("PATH").unwrap());
    command
}

pub fn signal(daemon: &Daemon, signal: Signal) {
    kill_process(Pid::from_raw(daemon.process_id().unwrap() as i32).unwrap(), signal).unwrap();
}

/// A child that is killed when this is dropped.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        command.stdin(Stdio::null()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn stdout(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    /// Waits for a whole line of either stream that has `text`.
    pub async fn line_with(&self, text: &str) -> String {
        let find = || {
            let output = self.stdout() + &self.stderr();
            assert!(!output.lines().any(|line| line.starts_with("carteiro: ")), "{output}");
            output.split_inclusive('\n').find(|line| line.contains(text) && line.ends_with('\n')).map(str::to_owned)
        };
        eventually(text, async || find().is_some()).await;
        find().unwrap().trim().into()
    }

    /// Where `serve` listens, once it does.
    pub async fn address(&self) -> String {
        super::text(&serde_json::from_str::<Value>(&self.line_with("listening").await).unwrap()["address"])
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub async fn ended(&mut self) -> ExitStatus {
        eventually("the process to end", async || self.has_ended()).await;
        self.child.wait().unwrap()
    }

    /// Waits for it to succeed, and returns what it printed.
    pub async fn output(mut self) -> String {
        assert!(self.ended().await.success(), "{}", self.stderr());
        self.stdout()
    }

    /// Asks it to stop, which it must do cleanly.
    pub async fn stop(self) {
        self.signal(Signal::TERM);
        self.output().await;
    }

    /// Waits for it to fail, and returns the one line in which it said why.
    pub async fn complaint(mut self) -> String {
        assert!(!self.ended().await.success(), "it succeeded");
        let complaint = self.stderr();
        assert_eq!(complaint.lines().count(), 1, "{complaint}");
        complaint
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("{}{}", self.stdout(), self.stderr());
        }
    }
}
