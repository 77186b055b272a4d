//! The `carteiro` binary: its commands, its settings and its REST routes. The rules live in the crates that it wires up.

pub mod commands;
mod logging;
mod portal;
mod provisioning;
mod purging;
pub mod rest;
pub mod services;
pub mod settings;
mod shutdown;
