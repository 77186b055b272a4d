//! Moving typed rows in and out of the driver.

use std::{collections::BTreeMap, fmt::Display, str::FromStr};

use bson::{Binary, Bson, Document, RawDocumentBuf, doc, rawdoc, spec::BinarySubtype};
use carteiro_model::{Page, PageRequest};
use futures_util::TryStreamExt;
use mongodb::{
    ClientSession, Collection, Cursor,
    action::Find,
    options::{DeleteManyModel, InsertOneModel, ReplaceOneModel, WriteModel},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, RequestScope, Result, Store};

/// A time on MongoDB's logical clock, which orders writes. MongoDB fills in a top-level field that is inserted as
/// [`Stamp::ZERO`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Stamp(pub bson::Timestamp);

impl Stamp {
    pub const ZERO: Self = Self(bson::Timestamp { time: 0, increment: 0 });
}

/// Runs a query and reads every row of it.
pub async fn all<T: DeserializeOwned + Send + Sync>(
    query: impl IntoFuture<Output = mongodb::error::Result<Cursor<T>>>,
) -> Result<Vec<T>> {
    Ok(query.await?.try_collect().await?)
}

/// The stage that ends a pipeline after `most` rows, if there is such a limit.
pub fn limit_stage(most: Option<usize>) -> Option<Document> {
    most.map(|most| doc! { "$limit": most as i64 })
}

pub fn binary(bytes: impl Into<Vec<u8>>) -> Bson {
    Binary { subtype: BinarySubtype::Generic, bytes: bytes.into() }.into()
}

/// A row as it is stored. `bson::serialize_to_document` would give ids and times their JSON form instead.
pub fn to_bson(row: &impl Serialize) -> Result<Document> {
    bson::serialize_to_raw_document_buf(row).and_then(Document::try_from).map_err(Error::fault)
}

/// Inserts the rows whose `_id` is not there yet, so that repeating it is harmless. It needs no transaction.
pub async fn insert_new<T: Serialize + Send + Sync>(collection: &Collection<T>, rows: &[T]) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    match collection.insert_many(rows).ordered(false).await.map_err(Error::from) {
        Err(error) if !error.is_only_duplicates() => Err(error),
        _ => Ok(()),
    }
}

/// The rows of a query as they are stored, for those that another program may have written.
pub async fn unparsed(query: Find<'_, RawDocumentBuf>, session: &mut ClientSession) -> Result<Vec<RawDocumentBuf>> {
    let (mut cursor, mut rows) = (query.session(&mut *session).await?, Vec::new());
    while cursor.advance(session).await? {
        rows.push(cursor.current().to_owned());
    }
    Ok(rows)
}

impl Store {
    /// The writes that delete `rows`. One whose `_id` no filter of the driver can hold, such as text that is not UTF-8,
    /// is deleted here and now instead.
    pub async fn removals(
        &self,
        collection: &str,
        rows: &[RawDocumentBuf],
        session: &mut ClientSession,
    ) -> Result<Vec<WriteModel>> {
        // Behind a `mongos`, each workspace has its own. A deletion that is sent to several shards can miss a row which is
        // moving between them, and ids that an application has chosen need not differ from shard to shard.
        let mut by_workspace: BTreeMap<_, Vec<Bson>> = BTreeMap::new();
        for (workspace, id) in self.ids_to_remove(collection, rows, session).await? {
            by_workspace.entry(workspace.filter(|_| self.is_behind_mongos())).or_default().push(id);
        }
        Ok(by_workspace.into_iter().map(|(workspace, ids)| self.deletion(collection, workspace, ids)).collect())
    }

    #[deprecated = "use `Store::removals`, which is also right on a sharded cluster"]
    pub async fn removal(
        &self,
        collection: &str,
        rows: &[RawDocumentBuf],
        session: &mut ClientSession,
    ) -> Result<WriteModel> {
        let ids = self.ids_to_remove(collection, rows, session).await?;
        Ok(self.deletion(collection, None, ids.into_iter().map(|(_, id)| id).collect()))
    }

    fn deletion(&self, collection: &str, workspace: Option<&str>, ids: Vec<Bson>) -> WriteModel {
        let mut filter = doc! { "_id": { "$in": ids } };
        filter.extend(workspace.map(|workspace| ("workspaceId".to_owned(), workspace.into())));
        DeleteManyModel::builder()
            .namespace(self.collection::<Bson>(collection).namespace())
            .filter(filter)
            .build()
            .into()
    }

    /// Each with its row's workspace, if it names one.
    async fn ids_to_remove<'a>(
        &self,
        collection: &str,
        rows: &'a [RawDocumentBuf],
        session: &mut ClientSession,
    ) -> Result<Vec<(Option<&'a str>, Bson)>> {
        let mut ids = Vec::new();
        for row in rows {
            // MongoDB stores `_id` first.
            let Some(first) = row.iter_elements().next().transpose().map_err(Error::fault)? else { continue };
            if let Ok(id) = first.value().and_then(Bson::try_from) {
                ids.push((row.get_str("workspaceId").ok(), id));
                continue;
            }
            let member = &row.as_bytes()[4..][..b"\x02_id\0".len() + first.size()];
            let filter = [&(member.len() as i32 + 5).to_le_bytes(), member, &[0]].concat();
            let filter = RawDocumentBuf::from_bytes(filter).map_err(Error::fault)?;
            let delete = rawdoc! { "delete": collection, "deletes": [{ "q": filter, "limit": 1 }] };
            self.database().run_raw_command(delete).session(&mut *session).await?;
        }
        Ok(ids)
    }
}

/// An insert for a bulk write, which can span collections in one round trip.
pub fn insertion<T: Serialize + Send + Sync>(collection: &Collection<T>, row: &T) -> Result<WriteModel> {
    Ok(InsertOneModel::builder().namespace(collection.namespace()).document(to_bson(row)?).build().into())
}

/// A write for a bulk write that stores `row` under `id`, whether or not there is one already.
pub fn replacement<T: Serialize + Send + Sync>(
    collection: &Collection<T>,
    id: impl Into<Bson>,
    row: &T,
) -> Result<WriteModel> {
    let replace = ReplaceOneModel::builder().namespace(collection.namespace()).filter(doc! { "_id": id.into() });
    Ok(replace.replacement(to_bson(row)?).upsert(true).build().into())
}

/// [`RequestScope::newest_first`], with no limit on its time.
pub async fn newest_first<Row: DeserializeOwned + Send + Sync, Id: Into<Bson> + Copy + FromStr + Display>(
    rows: &Collection<Row>,
    filter: Document,
    page: PageRequest<Id>,
    id: impl Fn(&Row) -> Id,
) -> Result<Page<Row>> {
    RequestScope::default().newest_first(rows, filter, page, id).await
}
