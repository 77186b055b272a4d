//! Reads a response's body, so that its connection can be used again, and keeps the start of it on request.

use bytes::Bytes;
use carteiro_model::{CapturedResponse, limits};
use http::{Response, header::CONTENT_TYPE};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::time::{Instant, timeout_at};

/// A connection is not worth reading more than this.
const DRAIN_BYTES: usize = 16 * 1024;

pub(super) async fn drain(response: Response<Incoming>, until: Instant, is_kept: bool) -> Option<CapturedResponse> {
    let (head, mut body) = response.into_parts();
    // A character can be four bytes long, so this many hold every one that begins within the limit.
    let most_kept = if is_kept { limits::RESPONSE_SIZE + 3 } else { 0 };
    let (mut kept, mut read) = (Vec::new(), 0);
    let has_ended = timeout_at(until, async {
        while read < DRAIN_BYTES {
            let Some(frame) = body.frame().await else { return true };
            let Ok(frame) = frame else { return false };
            let data = frame.data_ref().map_or(&[][..], Bytes::as_ref);
            kept.extend(data.iter().take(most_kept - kept.len()));
            read += data.len();
        }
        false
    });
    let has_ended = has_ended.await.unwrap_or(false);
    is_kept.then(|| {
        let (body, is_whole) = text(&kept, limits::RESPONSE_SIZE);
        let content_type = head.headers.get(CONTENT_TYPE).map(|value| text(value.as_bytes(), limits::NAME_LENGTH).0);
        CapturedResponse { body, content_type, truncated: !(has_ended && is_whole) }
    })
}

/// At most `size` bytes of text, and whether that is all of it.
fn text(bytes: &[u8], size: usize) -> (String, bool) {
    let text = String::from_utf8_lossy(bytes);
    (text[..text.floor_char_boundary(size)].into(), text.len() <= size)
}
