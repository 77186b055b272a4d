//! Bodies of over 64 KiB. Each is admitted before it is read, so that any number of them at once take bounded memory.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use carteiro_model::{Reason, WorkspaceId, limits};
use carteiro_store::{KeyedPermit, KeyedSemaphore};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

use crate::input::{discard, into_text, read_up_to};

const MIB: usize = 1024 * 1024;
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Each semaphore counts bytes. They are separate so that a flood of one kind does not keep out the others.
pub struct Uploads {
    /// For publications of up to a mebibyte.
    events: Semaphore,
    large_batches: Semaphore,
    imports: Semaphore,
    /// A workspace sends one import at a time, so that a slow one of its own leaves room for the others'.
    importing: KeyedSemaphore<WorkspaceId>,
}

/// A body's place in memory. Keep it for as long as the body, or anything as large that was parsed from it.
#[derive(Default)]
pub struct Admitted<'a> {
    _memory: Option<SemaphorePermit<'a>>,
    _import: Option<KeyedPermit<WorkspaceId>>,
}

/// `None` if the body is over its limit.
type Upload<'a> = Result<Option<(String, Admitted<'a>)>, Reason>;

impl Default for Uploads {
    fn default() -> Self {
        let [events, large_batches, imports] = [16 * MIB, 24 * MIB, 24 * MIB].map(Semaphore::new);
        Self { events, large_batches, imports, importing: KeyedSemaphore::new(1) }
    }
}

impl Uploads {
    pub async fn read_publication(&self, body: Body, max: usize) -> Upload<'_> {
        let admit = async |size: usize| {
            let budget = if size <= MIB { &self.events } else { &self.large_batches };
            Admitted { _memory: budget.acquire_many(size as u32).await.ok(), _import: None }
        };
        read(body, max, admit).await
    }

    pub async fn read_import(&self, body: Body, workspace: &WorkspaceId) -> Upload<'_> {
        let admit = async |size: usize| {
            let _import = Some(self.importing.acquire(workspace.clone()).await);
            Admitted { _memory: self.imports.acquire_many(size as u32).await.ok(), _import }
        };
        read(body, limits::IMPORT_SIZE, admit).await
    }
}

async fn read<'a>(mut body: Body, max: usize, admit: impl AsyncFnOnce(usize) -> Admitted<'a>) -> Upload<'a> {
    let (mut bytes, declared) = (Vec::new(), body.size_hint().exact());
    if read_up_to(&mut body, &mut bytes, limits::BODY_SIZE).await? {
        return Ok(Some((into_text(bytes)?, Admitted::default())));
    }
    // One of unknown length is taken to be as large as it may be, until it has been read.
    let size = declared.map_or(max, |declared| declared as usize);
    if size > max {
        discard(body);
        return Ok(None);
    }
    let Ok(mut admitted) = timeout(LONGEST_WAIT, admit(size)).await else {
        discard(body);
        return Err(Reason::Unavailable);
    };
    if !read_up_to(&mut body, &mut bytes, max).await? {
        discard(body);
        return Ok(None);
    }
    drop(admitted._memory.as_mut().and_then(|memory| memory.split(size - bytes.len())));
    Ok(Some((into_text(bytes)?, admitted)))
}
