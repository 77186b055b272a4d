//! The MongoDB and Redis that all the runs share.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use carteiro_net::loopback::Identity;
use carteiro_store::embedded::{self, Daemon};
use mongodb::{Client, Database};

const DATABASE: &str = "bench";

pub struct Storage {
    pub dir: PathBuf,
    pub binary: PathBuf,
    pub authority: Identity,
    pub mongodb: Daemon,
    pub mongodb_uri: String,
    pub redis_url: String,
    pub database: Database,
    redis: Daemon,
}

impl Storage {
    pub async fn start(dir: &Path, binary: PathBuf) -> Result<Self> {
        let mongodb_port = embedded::free_port()?;
        let mongodb = embedded::mongodb(dir, mongodb_port).await?;
        let redis_port = embedded::free_port()?;
        let redis = embedded::redis(dir, redis_port).await?;
        let (authority, mongodb_uri) = (Identity::new_authority()?, embedded::mongodb_uri(mongodb_port, DATABASE));
        fs::write(dir.join("ca.pem"), &authority.certificate)?;
        let database = Client::with_uri_str(format!("{mongodb_uri}&w=majority")).await?.database(DATABASE);
        let redis_url = embedded::redis_url(redis_port);
        Ok(Self { dir: dir.into(), binary, authority, mongodb, mongodb_uri, redis_url, redis, database })
    }

    /// Also has MongoDB write out what the last run left, so that the next does not pay for it.
    pub async fn emptied(&self) -> Result<&Database> {
        self.database.drop().await?;
        self.database.client().database("admin").run_command(bson::doc! { "fsync": 1 }).await?;
        let redis = redis::Client::open(self.redis_url.as_str())?;
        redis::cmd("FLUSHALL").exec_async(&mut redis.get_multiplexed_async_connection().await?).await?;
        Ok(&self.database)
    }

    /// Whether one is open, and holds a lock for writing.
    pub async fn has_a_transaction_that_wrote(&self) -> Result<bool> {
        // A client of its own, since the caller may be on another runtime than the one that started this.
        let admin = Client::with_uri_str(&self.mongodb_uri).await?.database("admin");
        let open = [
            bson::doc! { "$currentOp": { "idleSessions": true } },
            bson::doc! { "$match": { "type": "idleSession", "lockStats.Collection.acquireCount.w": { "$gt": 1 } } },
        ];
        Ok(admin.aggregate(open).await?.advance().await?)
    }

    pub async fn stop(self) -> Result<()> {
        self.redis.stop().await?;
        Ok(self.mongodb.stop().await?)
    }
}
