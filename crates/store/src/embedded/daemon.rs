use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tokio::{
    process::{Child, ChildStdin, Command},
    time::{Instant, sleep},
};

use super::POLL;

/// A shell script that runs the program, and ends it when our end of its standard input closes. The kernel closes that
/// pipe however we die, so not even `kill -9` leaves a server running.
const TIED_TO_STDIN: &str = r#"exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-"#;
const COMMAND_NOT_FOUND: i32 = 127;
const STARTUP: Duration = Duration::from_secs(120);

/// A child server that cannot outlive this process. Dropping it asks it to stop.
pub struct Daemon {
    program: &'static str,
    log: PathBuf,
    child: Child,
    stdin: Option<ChildStdin>,
}

impl Daemon {
    pub fn command(program: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        // In its own group, Ctrl-C does not reach it, so it is still there while we finish our writes.
        command.args(["-c", TIED_TO_STDIN, "sh", program]).process_group(0).stdin(Stdio::piped());
        command
    }

    /// Runs a [`Daemon::command`], with its output in `<dir>/<program>.log`.
    pub async fn start(program: &'static str, mut command: Command, dir: &Path) -> io::Result<Self> {
        // MongoDB keeps a file open for each collection and index, and inherits this limit.
        rlimit::increase_nofile_limit(u64::MAX)?;
        let log = dir.join(format!("{program}.log"));
        let output = File::options().create(true).append(true).open(&log)?;
        // The child inherits this lock, so taking it also waits for an earlier server that is still shutting down.
        let deadline = Instant::now() + STARTUP;
        while output.try_lock().is_err() {
            if Instant::now() > deadline {
                return Err(io::Error::other(format!("an earlier {program} is still using {}", dir.display())));
            }
            sleep(POLL).await;
        }
        output.set_len(0)?;
        let mut child = command.stdout(output.try_clone()?).stderr(output).spawn()?;
        Ok(Self { program, log, stdin: child.stdin.take(), child })
    }

    pub fn process_id(&self) -> Option<u32> {
        self.child.id()
    }

    pub async fn wait_until<Check: Future<Output = bool>>(&mut self, ready: impl Fn() -> Check) -> io::Result<()> {
        let deadline = Instant::now() + STARTUP;
        while !ready().await {
            if self.child.try_wait()?.is_some() {
                return Err(self.exited().await);
            }
            if Instant::now() > deadline {
                return Err(io::Error::other(format!(
                    "{} did not get ready; see {}",
                    self.program,
                    self.log.display()
                )));
            }
            sleep(POLL).await;
        }
        Ok(())
    }

    /// Waits for the server to exit by itself, and returns an error that says what to do about it.
    pub async fn exited(&mut self) -> io::Error {
        let program = self.program;
        match self.child.wait().await {
            Ok(status) if status.code() == Some(COMMAND_NOT_FOUND) => io::Error::other(format!(
                "{program} is not on PATH; install MongoDB 8 and Redis 8, for example with `micromamba create -n carteiro \
                 -c conda-forge mongodb=8.0 redis-server && micromamba activate carteiro`, \
                 or set MONGODB_URI and REDIS_URL to servers that you have"
            )),
            Ok(status) => io::Error::other(format!("{program} ended with {status}; see {}", self.log.display())),
            Err(error) => error,
        }
    }

    pub async fn stop(mut self) -> io::Result<()> {
        self.stdin.take();
        self.child.wait().await.map(drop)
    }
}
