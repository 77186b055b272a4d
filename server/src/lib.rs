//! The `carteiro` binary: its commands and its REST routes. The rules live in the crates that it wires up.

pub mod commands;
mod logging;
mod portal;
pub mod rest;
mod shutdown;

pub use carteiro_api::{services, settings};
