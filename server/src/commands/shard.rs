use anyhow::{Context, Result, ensure};
use carteiro_model::Source;
use clap::Args;

use super::data_dir::DataDir;
use crate::services::tables;

#[derive(Args)]
pub struct Shard {
    #[command(flatten)]
    dir: DataDir,
}

impl Shard {
    pub async fn run(self) -> Result<()> {
        let store = &self.dir.services().await?.store;
        ensure!(
            store.is_behind_mongos(),
            "MONGODB_URI names a replica set, which has no shards; set it to the mongos of a sharded cluster"
        );
        carteiro_webhooks::prepare_for_sharding(store).await?;
        let advice =
            "sharding stopped, and is safe to run again; its user needs the role clusterManager beside readWrite";
        let sharded = store.shard(tables(Source::ALL)).await.context(advice)?;
        for (name, was_sharded) in sharded.collections {
            println!("{name}: {}", if was_sharded { "already sharded" } else { "sharded" });
        }
        println!("Workspaces are spread over these shards: {}.", sharded.shards.join(", "));
        println!("MongoDB's balancer moves any rows that are on another shard than their workspace.");
        Ok(())
    }
}
