#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod details;
mod guard;
mod listener;
mod mail;
mod sender;
mod url;
