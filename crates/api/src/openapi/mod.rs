//! Describes a route for the OpenAPI document, from its handler's own types.

mod operation;
mod signature;

pub use operation::{COMPONENT, Operation};
pub use signature::Signature;
