mod activity;
pub mod catalog;
mod delivery_state;
mod endpoint;
mod endpoint_form;
mod endpoint_state;
mod endpoints;
mod events;
mod keys;
mod log_filters;
mod members;

pub use activity::ActivityPage;
pub use catalog::CatalogPage;
pub use endpoint::EndpointPage;
pub use endpoints::EndpointsPage;
pub use events::EventsPage;
pub use keys::KeysPage;
pub use members::MembersPage;
