//! How the processes of a Carteiro server know each other's connections to MongoDB.

use bson::{Document, doc, oid::ObjectId};
use mongodb::options::{ClientOptions, DriverInfo, ReadConcern};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Result, Store, all, connections};

/// What one process marks its connections with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProcessMark {
    /// The same in every server process of one database, and in no other program.
    name: String,
    id: String,
    /// A digest of its user and its hosts. MongoDB shows a process only its own user's connections, and a `mongos` only
    /// those to itself.
    login: String,
}

/// In an expression over `$currentOp`. The driver joins its own name and version to ours with a `|`.
fn marked(field: &str) -> Document {
    doc! { "$last": { "$split": [format!("$clientMetadata.driver.{field}"), "|"] } }
}

impl ProcessMark {
    pub(crate) fn new(options: &ClientOptions) -> Self {
        let user = options.credential.as_ref().map(|credential| (&credential.username, &credential.source));
        let mut hosts: Vec<_> = options.hosts.iter().map(ToString::to_string).collect();
        hosts.sort();
        Self {
            name: format!("carteiro/{}", connections::database_name(options)),
            id: ObjectId::new().to_hex(),
            login: hex::encode(&Sha256::digest(format!("{user:?} {hosts:?}"))[..8]),
        }
    }

    /// MongoDB shows this beside each of the process's connections and transactions.
    pub(crate) fn driver_info(&self) -> DriverInfo {
        DriverInfo::builder().name(&self.name).version(self.id.clone()).build()
    }

    /// An expression over `$currentOp` that is true for the other server processes of this database.
    pub(crate) fn is_another(&self) -> Document {
        doc! { "$and": [{ "$eq": [marked("name"), { "$literal": &self.name }] }, { "$ne": [marked("version"), &self.id] }] }
    }
}

impl Store {
    /// Only a store that was [opened for a server](Store::open_for_server) has one.
    pub fn process(&self) -> Option<&ProcessMark> {
        self.shared.process.as_ref()
    }

    /// Whether `other` has no connection left. The system closes those of a process that has ended, but not of one that
    /// is frozen or cut off. It is false if this process could not see them anyway.
    pub async fn is_disconnected(&self, other: &ProcessMark) -> Result<bool> {
        if self.process().is_none_or(|own| own.login != other.login) {
            return Ok(false);
        }
        let pipeline = [
            doc! { "$currentOp": { "allUsers": false, "idleConnections": true, "idleSessions": false, "localOps": true } },
            doc! { "$match": { "$expr": { "$eq": [marked("version"), &other.id] } } },
            doc! { "$limit": 1 },
            doc! { "$project": { "type": 1 } },
        ];
        let admin = self.client().database("admin");
        Ok(all(admin.aggregate(pipeline).read_concern(ReadConcern::local())).await?.is_empty())
    }
}
