//! A workspace gets a bounded share of a process's requests. A few run at once, some more wait, and the rest get 429.

use std::{thread, time::Duration};

use carteiro_model::{Reason, WorkspaceId, limits};
use sha2::{Digest, Sha256};
use tokio::time::{sleep, timeout_at};

use super::RequestScope;

/// A request that has not started by this long before its deadline would probably not finish.
const TIME_TO_RUN: Duration = Duration::from_secs(3);
/// A client that ignores `Retry-After` would otherwise keep a core busy with its refusals.
const REFUSAL_DELAY: Duration = Duration::from_millis(100);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Requester {
    Workspace(WorkspaceId),
    /// The digest of an API key or of a session's token.
    Token([u8; 32]),
}

/// How many of a workspace's requests run at once. With many more than there are cores, every step of another
/// workspace's event would wait behind them for its turn on one.
pub(crate) fn running_at_once() -> usize {
    thread::available_parallelism().map_or(0, |cores| cores.get() + 1).clamp(3, limits::REQUESTS_AT_ONCE / 2)
}

impl RequestScope {
    /// Waits until the workspace may run one more request.
    pub async fn admit(&self, workspace: &WorkspaceId) -> Result<(), Reason> {
        self.0.iter().for_each(|scope| _ = scope.workspace.set(workspace.clone()));
        self.admit_as(Requester::Workspace(workspace.clone())).await
    }

    /// The same for one key or session, before MongoDB is asked whose it is. Refusing it then costs no query. And since
    /// its other requests wait here, a runaway script does not keep an owner from signing in to revoke its key.
    pub async fn admit_token(&self, token: &str) -> Result<(), Reason> {
        self.admit_as(Requester::Token(Sha256::digest(token).into())).await
    }

    async fn admit_as(&self, requester: Requester) -> Result<(), Reason> {
        let Some(scope) = &self.0 else { return Ok(()) };
        let (admitted, too_many) =
            (&scope.store.shared.admitted, Reason::TooManyRequests { max: limits::REQUESTS_AT_ONCE });
        if admitted.users(&requester) >= limits::REQUESTS_AT_ONCE {
            sleep(REFUSAL_DELAY).await;
            return Err(too_many);
        }
        let waiting = timeout_at(scope.deadline - TIME_TO_RUN, admitted.acquire(requester));
        let permit = self.unless_ended(waiting).await?;
        scope.permits.lock().push(permit.map_err(|_| too_many)?);
        Ok(())
    }
}
