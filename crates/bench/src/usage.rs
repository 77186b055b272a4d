//! What a process has used, from Linux's `/proc`. Elsewhere these are `None`.

use std::{fs, time::Duration};

use carteiro_store::embedded::Daemon;

/// Linux shows CPU time in these, whatever the kernel's own rate.
const TICK: Duration = Duration::from_millis(10);

fn read(process: &Daemon, file: &str) -> Option<String> {
    fs::read_to_string(format!("/proc/{}/{file}", process.process_id()?)).ok()
}

/// In user code and in the kernel.
pub fn cpu(process: &Daemon) -> Option<Duration> {
    let stat = read(process, "stat")?;
    let times = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
    times.map(|ticks| Some(TICK * ticks.parse::<u32>().ok()?)).sum()
}

pub fn cpu_since(process: &Daemon, before: Option<Duration>) -> Option<Duration> {
    Some(cpu(process)? - before?)
}

pub fn peak_mebibytes(process: &Daemon) -> Option<u64> {
    let status = read(process, "status")?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
}
