#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod guard;
mod sender;
mod url;
