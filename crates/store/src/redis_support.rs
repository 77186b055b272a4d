//! Whether the Redis that we were given can do what we ask of it.

use std::time::Duration;

use redis::{Client, InfoDict, RedisResult};
use tokio::time::sleep;

const OLDEST_VERSION: [u32; 2] = [6, 2];
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(5);

/// Logs why `client`'s Redis is unsupported, if it is. That stops nothing, since webhooks are sent without Redis too.
pub(crate) async fn warn_if_unsupported(client: Client) {
    loop {
        match why_unsupported(&client).await {
            Ok(None) => return,
            Ok(Some(why)) => {
                return tracing::warn!("REDIS_URL names {why}. Until then, deliveries start later and clicks are lost");
            }
            // It may not be up yet. The tasks that use it log that.
            Err(error) if error.is_io_error() => sleep(ASK_AGAIN_AFTER).await,
            // Some providers forbid `INFO`.
            Err(_) => return,
        }
    }
}

async fn why_unsupported(client: &Client) -> RedisResult<Option<String>> {
    let mut connection = client.get_multiplexed_async_connection().await?;
    let info: InfoDict = redis::cmd("INFO").query_async(&mut connection).await?;
    let mut shards = 1;
    if info.get("cluster_enabled") == Some(1) {
        let cluster: InfoDict = redis::cmd("CLUSTER").arg("INFO").query_async(&mut connection).await?;
        shards = cluster.get("cluster_size").unwrap_or(1);
    }
    Ok(why(&info.get::<String>("redis_version").unwrap_or_default(), shards))
}

fn why(version: &str, shards: u32) -> Option<String> {
    let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
    if !numbers.is_empty() && numbers[..] < OLDEST_VERSION[..] {
        Some(format!("Redis {version}, which lacks commands for streams that came in 6.2; upgrade it"))
    } else if shards > 1 {
        Some(format!(
            "a cluster of {shards} shards, and Carteiro follows no redirects between them; use a single shard"
        ))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_from_6_2_on_are_supported() {
        let is_supported =
            ["5.0.14", "6.0.20", "6.2.0", "7.2.4", "10.0.0", ""].map(|version| why(version, 1).is_none());
        assert_eq!(is_supported, [false, false, true, true, true, true]);
    }
}
