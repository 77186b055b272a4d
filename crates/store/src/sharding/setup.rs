//! Shards the collections, and keeps each workspace's rows on one shard.
//!
//! MongoDB balances each collection by itself. So every shard gets a *zone*, and every zone the same range of
//! [partitions](Partition) in each collection. The balancer then moves rows to match.

use bson::{Bson, Document, doc};
use serde::Deserialize;

use super::BY_WORKSPACE;
use crate::{Error, Partition, Result, Store, Table, all, schema};

#[derive(Deserialize)]
pub struct Shard {
    #[serde(rename = "_id")]
    pub name: String,
    /// Whether `removeShard` has been started for it.
    #[serde(default)]
    pub draining: bool,
}

#[derive(PartialEq, Deserialize)]
struct ZoneRange {
    min: Document,
    max: Document,
    #[serde(rename = "tag")]
    zone: String,
}

impl Store {
    /// The cluster's shards, in the order of their names.
    pub async fn shards(&self) -> Result<Vec<Shard>> {
        let listed = self.run_as_admin(doc! { "listShards": 1 }).await?.remove("shards").unwrap_or_default();
        let mut shards: Vec<Shard> = bson::deserialize_from_bson(listed).map_err(Error::fault)?;
        shards.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(shards)
    }

    /// Shards those of `tables` that have a shard key, and spreads the workspaces over `shards`. It is safe to repeat, also
    /// with other shards, and to run while servers do. Returns each collection with whether it was sharded already.
    pub async fn shard(&self, tables: Vec<Table>, shards: &[&str]) -> Result<Vec<(&'static str, bool)>> {
        for shard in shards {
            self.run_as_admin(doc! { "addShardToZone": shard, "zone": self.zone_of(shard) }).await?;
        }

        let mut collections = Vec::new();
        for table in tables.into_iter().chain(schema::own_tables()) {
            let Some(field) = table.shard_key else { continue };
            let (rows, key) = (self.collection::<Document>(table.name), doc! { field: "hashed" });
            let namespace = rows.namespace().to_string();
            let was_sharded = self.is_sharded(&namespace).await?;
            if field == BY_WORKSPACE {
                self.set_ranges(&namespace, self.ranges(shards)).await?;
            }
            if !was_sharded {
                rows.create_index(mongodb::IndexModel::builder().keys(key.clone()).build()).await?;
                self.run_as_admin(doc! { "shardCollection": &namespace, "key": key }).await?;
            }
            collections.push((table.name, was_sharded));
        }
        Ok(collections)
    }

    async fn run_as_admin(&self, command: Document) -> Result<Document> {
        Ok(self.client().database("admin").run_command(command).await?)
    }

    /// Another database may be on the same cluster.
    fn zone_of(&self, shard: &str) -> String {
        format!("{}/{shard}", self.database().name())
    }

    async fn is_sharded(&self, namespace: &str) -> Result<bool> {
        let collections = self.client().database("config").collection::<Document>("collections");
        // MongoDB lists a collection that has only been moved to another shard too.
        Ok(collections.find_one(doc! { "_id": namespace, "unsplittable": { "$ne": true } }).await?.is_some())
    }

    fn ranges(&self, shards: &[&str]) -> Vec<ZoneRange> {
        let range = |(number, shard): (usize, &&str)| {
            let (first, last) = Partition::share(number, shards.len())?.into_inner();
            let min = if first == Partition::FIRST { Bson::MinKey } else { first.lowest_hash().into() };
            let max = last.0.checked_add(1).map_or(Bson::MaxKey, |next| Partition(next).lowest_hash().into());
            Some(ZoneRange {
                min: doc! { BY_WORKSPACE: min },
                max: doc! { BY_WORKSPACE: max },
                zone: self.zone_of(shard),
            })
        };
        shards.iter().enumerate().filter_map(range).collect()
    }

    /// Ranges may not overlap, so the old ones go first.
    async fn set_ranges(&self, namespace: &str, wanted: Vec<ZoneRange>) -> Result<()> {
        let stored = self.client().database("config").collection::<ZoneRange>("tags");
        let stored = all(stored.find(doc! { "ns": namespace })).await?;
        let removed = stored.iter().filter(|range| !wanted.contains(range)).map(|range| (range, None));
        let added = wanted.iter().filter(|range| !stored.contains(range)).map(|range| (range, Some(&range.zone)));
        for (ZoneRange { min, max, .. }, zone) in Vec::from_iter(removed.chain(added)) {
            self.run_as_admin(doc! { "updateZoneKeyRange": namespace, "min": min, "max": max, "zone": zone }).await?;
        }
        Ok(())
    }
}
