//! One server function for each operation. Each one takes the session of its request, and the operation behind it checks
//! the role and the gates.
//!
//! A `key` is the same when a form is sent twice, which then has its effect once.

pub mod activity;
pub mod catalog;
pub mod deliveries;
#[cfg(feature = "ssr")]
mod endpoint_input;
pub mod endpoints;
pub mod events;
pub mod keys;
pub mod language;
#[cfg(feature = "ssr")]
pub mod lists;
pub mod members;
pub mod overview;
pub mod preview;
pub mod recoveries;
#[cfg(feature = "ssr")]
mod rules;
pub mod secrets;
