//! Describes a route for the OpenAPI document, from its handler's own types.

mod operation;
mod signature;

pub use operation::Operation;
pub use signature::Signature;
