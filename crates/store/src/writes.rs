//! The bulk writes that events pass through.
//!
//! The driver's `bulk_write` takes each new row as a tree of values, and building and flattening those was a fifth of
//! all of a process's work. So rows stay as the bytes that they were serialized to, and go in a command of our own.

use bson::{Document, RawArrayBuf, RawDocumentBuf, cstr, raw::CStr, rawdoc};
use mongodb::{
    ClientSession, Namespace,
    error::{CommandError, ErrorKind},
    options::{InsertOneModel, WriteModel},
};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Store};

/// A command may have 16 MiB. The driver divides writes that are larger than this.
const LARGEST_COMMAND: usize = 8 * 1024 * 1024;

#[derive(Clone)]
pub struct Write(Kind);

#[derive(Clone)]
enum Kind {
    Insert(&'static str, RawDocumentBuf),
    Other(Box<WriteModel>),
}

impl Write {
    /// The row must have its `_id`.
    pub fn insert(collection: &'static str, row: &impl Serialize) -> Result<Self> {
        Ok(Self(Kind::Insert(collection, bson::serialize_to_raw_document_buf(row).map_err(Error::fault)?)))
    }
}

impl From<WriteModel> for Write {
    fn from(model: WriteModel) -> Self {
        Self(Kind::Other(model.into()))
    }
}

/// Who repeats a write that fails, as one does during a failover.
#[derive(Clone, Copy, PartialEq)]
pub enum Retry {
    /// The session's transaction is run again.
    Transaction,
    Caller,
    /// It does so once, and only for its own commands.
    Driver,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    cursor: Failures,
    write_concern_error: Option<CommandError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Failures {
    first_batch: Vec<CommandError>,
}

impl Store {
    /// Makes each step's writes, in any order, once those of the step before have succeeded.
    ///
    /// On a replica set that is one round trip. A `mongos` would keep a whole list in order by making a round trip to a
    /// shard for nearly each row, so there each step is a command of its own.
    pub async fn write_in_steps(
        &self,
        steps: impl IntoIterator<Item = Vec<Write>>,
        session: &mut ClientSession,
        retry: Retry,
    ) -> Result<()> {
        let is_ordered = !self.is_behind_mongos();
        let commands = if is_ordered { vec![steps.into_iter().flatten().collect()] } else { Vec::from_iter(steps) };
        for writes in commands.into_iter().filter(|writes| !writes.is_empty()) {
            let own = (retry != Retry::Driver).then(|| self.command(&writes, is_ordered, retry)).transpose()?;
            let Some(command) = own.filter(|command| command.as_bytes().len() <= LARGEST_COMMAND) else {
                let models = writes.into_iter().map(|write| self.model(write)).collect::<Result<Vec<_>>>()?;
                self.client().bulk_write(models).ordered(is_ordered).session(&mut *session).await?;
                continue;
            };
            drop(writes);
            let reply = self.client().database("admin").run_raw_command(command).session(&mut *session).await?;
            let Reply { cursor, write_concern_error } = bson::deserialize_from_document(reply).map_err(Error::fault)?;
            if let Some(error) = cursor.first_batch.into_iter().next().or(write_concern_error) {
                return Err(Error::Storage(ErrorKind::Command(error).into()));
            }
        }
        Ok(())
    }

    fn model(&self, Write(kind): Write) -> Result<WriteModel> {
        Ok(match kind {
            Kind::Insert(collection, row) => {
                let insert = InsertOneModel::builder().namespace(self.collection::<Document>(collection).namespace());
                insert.document(Document::try_from(row).map_err(Error::fault)?).build().into()
            }
            Kind::Other(model) => *model,
        })
    }

    fn command(&self, writes: &[Write], is_ordered: bool, retry: Retry) -> Result<RawDocumentBuf> {
        let (mut operations, mut collections) = (RawArrayBuf::new(), Vec::new());
        let mut number_of = |collection| {
            let known = collections.iter().position(|known| *known == collection);
            collections.extend(known.is_none().then_some(collection));
            known.unwrap_or(collections.len() - 1) as i32
        };
        for Write(kind) in writes {
            let mut operation = RawDocumentBuf::new();
            match kind {
                Kind::Insert(collection, row) => {
                    operation.append(cstr!("insert"), number_of(*collection));
                    operation.append(cstr!("document"), row);
                }
                Kind::Other(model) => {
                    let (name, namespace, is_multi) = describe(model)?;
                    operation.append(name, number_of(namespace.coll.as_str()));
                    if is_multi {
                        operation.append(cstr!("multi"), true);
                    }
                    for member in &bson::serialize_to_raw_document_buf(model).map_err(Error::fault)? {
                        let (name, value) = member.map_err(Error::fault)?;
                        operation.append(name, value);
                    }
                }
            }
            operations.push(operation);
        }
        let namespace = |collection| rawdoc! { "ns": format!("{}.{collection}", self.database().name()) };
        let namespaces = RawArrayBuf::from_iter(collections.into_iter().map(namespace));
        let mut command = rawdoc! { "bulkWrite": 1, "ordered": is_ordered, "errorsOnly": true, "nsInfo": namespaces, "ops": operations };
        if retry != Retry::Transaction {
            command.append(cstr!("writeConcern"), rawdoc! { "w": "majority" });
        }
        Ok(command)
    }
}

/// Its name in the command, its collection, and whether it is for every row that matches.
fn describe(model: &WriteModel) -> Result<(&'static CStr, &Namespace, bool)> {
    Ok(match model {
        WriteModel::InsertOne(it) => (cstr!("insert"), &it.namespace, false),
        WriteModel::UpdateOne(it) => (cstr!("update"), &it.namespace, false),
        WriteModel::UpdateMany(it) => (cstr!("update"), &it.namespace, true),
        WriteModel::ReplaceOne(it) => (cstr!("update"), &it.namespace, false),
        WriteModel::DeleteOne(it) => (cstr!("delete"), &it.namespace, false),
        WriteModel::DeleteMany(it) => (cstr!("delete"), &it.namespace, true),
        _ => return Err(Error::fault("the driver has a new kind of write")),
    })
}
