//! Long jobs of several workspaces share a worker by doing a page each, in turn.

use carteiro_store::Result;

/// Tries one `page` of each job, and returns whether any got further. One that fails does not hold up the others.
pub(crate) async fn take_turns<Job, Page: Future<Output = Result<()>>>(
    jobs: Vec<Job>,
    page: impl Fn(Job) -> Page,
) -> Result<bool> {
    let (mut has_advanced, mut failure) = (false, None);
    for job in jobs {
        match page(job).await {
            Ok(()) => has_advanced = true,
            // Another worker has this page, or a request is changing one of its links.
            Err(error) if error.is_transient() => {}
            Err(error) => failure = Some(error),
        }
    }
    failure.filter(|_| !has_advanced).map_or(Ok(has_advanced), Err)
}
