//! Carteiro as its users meet it: over HTTP and the command line, on real MongoDB and Redis, with real TLS.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod access;
mod batches;
mod delivery_log;
mod endpoint_fields;
mod endpoints;
mod faults;
mod gates;
mod harness;
mod idempotency;
mod indexes;
mod isolation;
mod key_rotation;
mod late_outcomes;
mod links;
mod listen;
mod local;
mod metrics;
mod outbox;
mod pausing;
mod portal;
mod publishing;
mod recovery;
mod retention;
mod retries;
mod sending;
mod serve;
mod sign_in;
mod start_up;
mod switching_off;
mod userkit;
mod workspaces;
