//! The engine through its own API, on real MongoDB and Redis and with real TLS. The worker is the one that production
//! runs. These tests link neither the server nor Leptos, so they start soon after a change.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod batches;
mod budgets;
mod caching;
mod clocks;
mod downtime;
mod handoff;
mod harness;
mod isolation;
mod lost_leases;
mod migrations;
mod packing;
mod pausing;
mod recovery;
mod retention;
mod retries;
mod routing;
mod sending;
mod sharing;
mod supervision;
mod switching_off;
mod unreadable;
