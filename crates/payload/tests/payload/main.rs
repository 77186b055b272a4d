#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod filters;
mod reference;
mod templates;
