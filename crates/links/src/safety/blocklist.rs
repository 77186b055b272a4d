//! The operator's list of hosts that no link may lead to.

use std::{
    collections::HashSet,
    fs, iter,
    path::{Path, PathBuf},
};

use bson::doc;
use carteiro_net::hostname;
use carteiro_store::{Error, Result};
use futures_util::TryStreamExt;
use serde::Deserialize;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use crate::{Links, drafts::Draft};

/// The file is read again for each scan, so that an edit needs no restart.
#[derive(Clone)]
pub struct Blocklist(PathBuf);

impl Blocklist {
    pub fn open(path: &str) -> Result<Self> {
        read(path.as_ref()).map(|_| Self(path.into()))
    }
}

/// One host or URL a line, and `#` starts a comment. A line that is neither fails the whole list, which lifts no block.
fn read(path: &Path) -> Result<HashSet<String>> {
    let refuse = |why: String| {
        Error::fault(format!(
            "CARTEIRO_BLOCKLIST_FILE must name a list of hosts, one a line; {}: {why}",
            path.display()
        ))
    };
    let text = fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
    let lines =
        text.trim_start_matches('\u{feff}').lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    let host = |(line, number): (&str, usize)| {
        hostname(line.trim_start_matches(['*', '.'])).ok_or_else(|| refuse(format!("line {number} is not a host")))
    };
    lines.zip(1..).filter(|(line, _)| !line.is_empty()).map(host).collect()
}

/// A listed host takes in its subdomains.
fn lists(hosts: &HashSet<String>, host: &str) -> bool {
    iter::successors(Some(host), |name| name.split_once('.').map(|(_, parent)| parent)).any(|name| hosts.contains(name))
}

#[derive(Deserialize)]
struct Host {
    _id: String,
}

impl Links {
    /// Its cost follows the number of different hosts. Only links whose verdict is wrong are read.
    pub(crate) async fn scan(&self, blocklist: &Blocklist, stop: &CancellationToken) -> Result<()> {
        let path = blocklist.0.clone();
        let listed = spawn_blocking(move || read(&path)).await.map_err(Error::fault)??;
        let links = self.links();
        for was_listed in [false, true] {
            let hosts = [
                doc! { "$match": { "isListed": was_listed } },
                doc! { "$sort": { "destinationHost": 1 } },
                doc! { "$group": { "_id": "$destinationHost" } },
            ];
            let mut hosts = links.aggregate(hosts).with_type::<Host>().await?;
            while let Some(Host { _id: host }) = hosts.try_next().await? {
                if lists(&listed, &host) != was_listed {
                    self.rejudge_host(&host, !was_listed, stop).await?;
                }
            }
        }
        Ok(())
    }

    async fn rejudge_host(&self, host: &str, is_listed: bool, stop: &CancellationToken) -> Result<()> {
        // A link's QR codes are judged along with it, so that each has one event and their blocks are lifted together.
        let verdict = |links: &mut [Draft]| {
            links.iter_mut().filter(|link| link.destination_host == host).for_each(|link| link.is_listed = is_listed);
        };
        let mut misjudged = self.links().find(doc! { "isListed": !is_listed, "destinationHost": host }).await?;
        while !stop.is_cancelled()
            && let Some(link) = misjudged.try_next().await?
        {
            match self.judge(None, link.id, &link.url, verdict).await {
                // The link or its workspace is gone, which must not stop the scan for the others.
                Ok(_) | Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
