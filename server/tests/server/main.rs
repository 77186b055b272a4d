//! Carteiro as its users meet it: over HTTP and the command line, on real MongoDB and Redis, with real TLS.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod access;
mod delivery_log;
mod endpoint_fields;
mod endpoints;
mod gates;
mod harness;
mod idempotency;
mod indexes;
mod listen;
mod local;
mod outbox;
mod pausing;
mod publishing;
mod retention;
mod retries;
mod sending;
mod serve;
mod start_up;
mod workspaces;
