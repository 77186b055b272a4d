//! Gives validation the stack that it needs. The validator recurses once for each subschema that it enters at each level
//! of the data, and a thread that runs out of stack ends the whole process.

use std::{panic::resume_unwind, thread};

use serde_json::Value;

/// What entering one subschema can take, with room to spare, in a build that is not optimised.
const SUBSCHEMA_SIZE: usize = 8 * 1024;
/// What the caller's thread is trusted to have left, of the usual 2 MiB.
const CALLERS_SIZE: usize = 1024 * 1024;

/// The JSON parser allows no more than 128.
pub(crate) fn levels(value: &Value) -> usize {
    let inner = match value {
        Value::Array(items) => items.iter().map(levels).max(),
        Value::Object(members) => members.values().map(levels).max(),
        _ => None,
    };
    1 + inner.unwrap_or_default()
}

/// Only data that is nested deeply, under a schema with long chains, costs a thread.
pub(crate) fn with_room_for<T: Send>(subschemas: usize, work: impl FnOnce() -> T + Send) -> T {
    let size = subschemas * SUBSCHEMA_SIZE;
    if size <= CALLERS_SIZE {
        return work();
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(size + CALLERS_SIZE).spawn_scoped(scope, work);
        thread.expect("the system starts a thread").join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
