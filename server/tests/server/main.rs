//! Carteiro as its users meet it: over HTTP and the command line, on real MongoDB and Redis, with real TLS.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod access;
mod admin;
mod admission;
mod command_line;
mod compose;
mod custom_profiles;
mod delivery_log;
mod endpoint_fields;
mod endpoints;
mod examples;
mod faults;
mod gates;
mod harness;
mod idempotency;
mod indexes;
mod key_rotation;
mod links;
mod listen;
mod local;
mod metrics;
mod notices;
mod on_call;
mod openapi;
mod outbox;
mod pacing;
mod portal;
mod publishing;
mod recovery;
mod sending;
mod serve;
mod start_up;
mod supervision;
mod upgrade;
mod userkit;
mod workspaces;
