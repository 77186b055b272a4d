//! Reads that end when their request does. Use these for any read whose cost grows with a workspace's data.
//!
//! A workspace runs one of them at a time. MongoDB runs only a few reads at once, however many connections ask, so a
//! handful of long scans would keep publishing's and dispatch's reads waiting.

use std::{fmt::Display, str::FromStr, sync::atomic::Ordering, time::Duration};

use bson::{Bson, Document, doc};
use carteiro_model::{Page, PageRequest, PreviousPage, Reason};
use futures_util::future::BoxFuture;
use mongodb::{
    Collection,
    action::{CountDocuments, Find},
    options::ReadConcern,
};
use serde::{Deserialize, de::DeserializeOwned};
use tokio::time::Instant;

use super::{RequestScope, Scope};
use crate::{Error, Result, all};

/// To MongoDB, a limit of zero means none.
const LEAST_TIME: Duration = Duration::from_millis(1);

impl RequestScope {
    /// Runs a query and reads every row of it.
    pub async fn all<Row: DeserializeOwned + Send + Sync>(&self, query: Find<'_, Row>) -> Result<Vec<Row>> {
        let Some(scope) = &self.0 else { return all(query).await };
        scope.run(|time| all(query.max_time(time).comment(scope.id))).await
    }

    pub async fn count(&self, query: CountDocuments<'_>) -> Result<u64> {
        let Some(scope) = &self.0 else { return Ok(query.await?) };
        scope.run(async |time| Ok(query.max_time(time).comment(scope.id).await?)).await
    }

    /// One page of the rows that match `filter`, newest first by their `_id`.
    pub async fn newest_first<Row: DeserializeOwned + Send + Sync, Id: Into<Bson> + Copy + FromStr + Display>(
        &self,
        rows: &Collection<Row>,
        mut filter: Document,
        page: PageRequest<Id>,
        id: impl Fn(&Row) -> Id,
    ) -> Result<Page<Row>> {
        filter.extend(page.before.map(|before| ("_id".to_owned(), doc! { "$lt": before }.into())));
        Ok(page.page(self.all(rows.find(filter).sort(doc! { "_id": -1 }).limit(page.probe())).await?, id))
    }

    /// The page before the one that [`RequestScope::newest_first`] gives.
    pub async fn previous_page<Row: Send + Sync, Id>(
        &self,
        rows: &Collection<Row>,
        mut filter: Document,
        page: PageRequest<Id>,
    ) -> Result<Option<PreviousPage>>
    where
        Id: Into<Bson> + Copy + FromStr + Display + DeserializeOwned + Send + Sync,
    {
        #[derive(Deserialize)]
        struct IdOnly<Id> {
            _id: Id,
        }
        let Some(cursor) = page.before else { return Ok(None) };
        filter.insert("_id", doc! { "$gte": cursor });
        let rows = rows.clone_with_type::<IdOnly<Id>>();
        let newer = rows.find(filter).projection(doc! { "_id": 1 }).sort(doc! { "_id": 1 }).limit(page.probe());
        Ok(page.previous(self.all(newer).await?.into_iter().map(|row| row._id)))
    }
}

impl Scope {
    async fn run<T, Query: Future<Output = Result<T>>>(&self, query: impl FnOnce(Duration) -> Query) -> Result<T> {
        let turn = self.store.shared.scanning.acquire(self.workspace.get().cloned());
        let _turn = self.ended.run_until_cancelled(turn).await.ok_or(Reason::Unavailable)?;
        self.is_querying.store(true, Ordering::SeqCst);
        let outcome = query((self.deadline - Instant::now()).max(LEAST_TIME)).await;
        self.is_querying.store(false, Ordering::SeqCst);
        // That it was killed is no failure to be logged.
        outcome.map_err(|error| if self.ended.is_cancelled() { Reason::Unavailable.into() } else { error })
    }

    /// If this fails or misses a query, that one still ends at the request's deadline.
    pub(super) fn kill_queries(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            if !self.is_querying.load(Ordering::SeqCst) {
                return Ok(());
            }
            let ours =
                [doc! { "$currentOp": self.store.own_operations() }, doc! { "$match": { "command.comment": self.id } }];
            let admin = self.store.client().database("admin");
            for operation in all(admin.aggregate(ours).read_concern(ReadConcern::local())).await? {
                admin.run_command(doc! { "killOp": 1, "op": operation.get("opid") }).await?;
            }
            Ok::<_, Error>(())
        })
    }
}
