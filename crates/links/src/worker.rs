//! The background work of links. Any number of workers can share it.

use std::time::Duration;

use carteiro_store::{Result, repeat};
use tokio_util::sync::CancellationToken;

use crate::{Blocklist, Links};

/// Repeats a step for as long as it says that there is more to do.
async fn steps<Step: Future<Output = Result<bool>>>(stop: &CancellationToken, step: impl Fn() -> Step) -> Result<()> {
    while !stop.is_cancelled() && step().await? {}
    Ok(())
}

impl Links {
    /// Works until `stop`. `tick` is how often it looks for imports, and the rest follows from that.
    pub async fn work(self, blocklist: Option<Blocklist>, tick: Duration, stop: CancellationToken) {
        let scanning = async {
            if let Some(blocklist) = &blocklist {
                repeat("scanning links", tick * 30, &stop, || self.scan(blocklist, &stop)).await;
            }
        };
        tokio::join!(
            repeat("importing links", tick, &stop, || steps(&stop, || self.advance_imports())),
            repeat("detaching links", tick, &stop, || steps(&stop, || self.advance_detachments())),
            repeat("checking domains", tick * 10, &stop, || steps(&stop, || self.recheck_domains())),
            repeat("archiving scans", tick * 10, &stop, || steps(&stop, || self.archive_leftover_page())),
            repeat("invalidating the link cache", tick, &stop, || self.flush()),
            repeat("recording visits", tick, &stop, || self.consume(Some(tick), tick * 15, &stop)),
            scanning,
        );
    }

    /// Does everything that is due by the clock, and returns.
    pub async fn drain(&self, blocklist: Option<&Blocklist>) -> Result<()> {
        let never = &CancellationToken::new();
        steps(never, || self.advance_imports()).await?;
        steps(never, || self.advance_detachments()).await?;
        steps(never, || self.recheck_domains()).await?;
        steps(never, || self.archive_leftover_page()).await?;
        self.consume(None, Duration::ZERO, never).await?;
        self.flush().await?;
        match blocklist {
            Some(blocklist) => self.scan(blocklist, never).await,
            None => Ok(()),
        }
    }
}
