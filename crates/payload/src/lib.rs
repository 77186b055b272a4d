//! What an endpoint does with an event's `data`. A [`Filter`] says whether the endpoint gets the event, and a
//! [`Template`] makes the body that it gets. Both read the data through [`Json`], which keeps every value as it was
//! published. Neither does any I/O, and neither can fail on data of an unexpected shape.

mod filter;
mod json;
mod number;
mod template;

pub use filter::Filter;
pub use json::Json;
pub use template::{Template, Values};
