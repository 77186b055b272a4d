//! Settings: a Leptos app that is rendered on the server, and hydrated in the browser.
//!
//! A page loads its data from one server function, given its route and query parameters. A form calls one server
//! function, whose `Outcome` says which page comes next. With no JavaScript the browser posts the form to the page, and
//! `web` calls the same function.
//!
//! Each module imports only those that are declared above it.

mod i18n;

mod address;

mod typed_time;

mod json_layout;

mod queries;

mod viewer;

mod problem;

mod outcome;

mod page_codec;

mod page_data;

mod endpoint_fields;

mod type_groups;

#[cfg(feature = "ssr")]
mod session;

mod server_fns;

mod ui_state;

mod components;

mod pages;

mod routes;

#[cfg(feature = "ssr")]
pub mod web;

pub use routes::App;
