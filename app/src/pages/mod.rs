mod catalog;
mod endpoint;
mod endpoint_form;
mod endpoint_state;
mod endpoints;
mod keys;
mod members;

pub use catalog::CatalogPage;
pub use endpoint::EndpointPage;
pub use endpoints::EndpointsPage;
pub use keys::KeysPage;
pub use members::MembersPage;
