use anyhow::{Context, Result, bail, ensure};
use carteiro_model::Source;
use clap::Args;

use super::data_dir::DataDir;
use crate::services::tables;

const ADVICE: &str =
    "sharding stopped, and is safe to run again; its user needs the role clusterManager beside readWrite";

#[derive(Args)]
pub struct Shard {
    /// Give this shard no workspaces, so that MongoDB lets you remove it; it can be repeated
    #[arg(long, value_name = "SHARD")]
    without: Vec<String>,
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
        let listed = store.shards().await.context(ADVICE)?;
        let shards = self.choose(&listed)?;
        carteiro_webhooks::prepare_for_sharding(store).await?;
        for (name, was_sharded) in store.shard(tables(Source::ALL), &shards).await.context(ADVICE)? {
            println!("{name}: {}", if was_sharded { "already sharded" } else { "sharded" });
        }
        println!("Workspaces are spread over these shards: {}.", shards.join(", "));
        println!("MongoDB's balancer moves any rows that are on another shard than their workspace.");
        Ok(())
    }

    /// The names of the shards that are to have workspaces.
    fn choose<'a>(&self, listed: &'a [carteiro_store::Shard]) -> Result<Vec<&'a str>> {
        let names = Vec::from_iter(listed.iter().map(|shard| shard.name.as_str()));
        let without = Vec::from_iter(self.without.iter().map(|name| name.trim()));
        if let Some(unknown) = without.iter().find(|name| !names.contains(name)) {
            bail!("the cluster has no shard named {unknown:?}; give --without one of these: {}", names.join(", "));
        }
        let staying = listed.iter().filter(|shard| !shard.draining).map(|shard| shard.name.as_str());
        let chosen = Vec::from_iter(staying.filter(|name| !without.contains(name)));
        ensure!(!chosen.is_empty(), "that would leave no shard for the workspaces; add another one first");
        Ok(chosen)
    }
}
