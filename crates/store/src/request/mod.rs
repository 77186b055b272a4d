//! What one request to REST or to Settings may use, and for how long.
//!
//! A request's work runs on a task of its own, since MongoDB's driver must not be cut off when a client leaves. Without
//! the limits here, a client could leave any amount of such work behind it.

mod admission;
mod queries;

use std::{
    fmt,
    sync::{Arc, OnceLock, atomic::AtomicBool},
    time::Duration,
};

pub(crate) use admission::{Requester, running_at_once};
use bson::oid::ObjectId;
use carteiro_model::{Reason, WorkspaceId};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::{Error, KeyedPermit, Result, Store};

/// The request that some work is done for. It ends when its client leaves or its time is up.
///
/// The default stands for work that no client waits for, and has no limits.
#[derive(Clone, Default)]
pub struct RequestScope(Option<Arc<Scope>>);

struct Scope {
    store: Store,
    /// The comment of its queries, by which MongoDB can find them.
    id: ObjectId,
    deadline: Instant,
    ended: CancellationToken,
    /// Set once the request has been admitted as this workspace's.
    workspace: OnceLock<WorkspaceId>,
    is_querying: AtomicBool,
    permits: Mutex<Vec<KeyedPermit<Requester>>>,
}

impl fmt::Debug for RequestScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RequestScope").field(&self.0.as_ref().map(|scope| scope.id)).finish()
    }
}

impl RequestScope {
    /// Drops `waiting` if the request ends first, so it must not be a call to MongoDB.
    pub async fn unless_ended<T>(&self, waiting: impl Future<Output = T>) -> Result<T, Reason> {
        let Some(scope) = &self.0 else { return Ok(waiting.await) };
        scope.ended.run_until_cancelled(waiting).await.ok_or(Reason::Unavailable)
    }
}

impl Store {
    /// Runs `work` to its end, but waits for it no longer than `time`. It is safe to drop this future.
    pub async fn serve_request<Work>(
        &self,
        time: Duration,
        work: impl FnOnce(RequestScope) -> Work,
    ) -> Result<Work::Output>
    where
        Work: Future<Output: Send + 'static> + Send + 'static,
    {
        let scope = Arc::new(Scope {
            store: self.clone(),
            id: ObjectId::new(),
            deadline: Instant::now() + time,
            ended: CancellationToken::new(),
            workspace: OnceLock::new(),
            is_querying: AtomicBool::new(false),
            permits: Mutex::default(),
        });
        let (deadline, _ends) = (scope.deadline, scope.ended.clone().drop_guard());
        let mut work = Box::pin(work(RequestScope(Some(scope.clone()))));
        let task = tokio::spawn(async move {
            let output = tokio::select! {
                biased;
                output = &mut work => output,
                () = scope.ended.cancelled() => tokio::join!(work, scope.kill_queries()).0,
            };
            scope.permits.lock().clear();
            output
        });
        timeout_at(deadline, task).await.map_err(|_| Reason::Unavailable)?.map_err(Error::fault)
    }
}
