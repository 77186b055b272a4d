//! Settings: rendered on the server, and hydrated in the browser.
//!
//! A page is a function of its [`place::Place`] and of the *screen* that a server function loads for that place. A
//! change is a form whose fields go to the server as they are. With JavaScript they go to a server function, and
//! without it the browser posts them to the page. Both reach the same code, so everything works either way.

mod components;
mod desk;
mod doors;
mod page_data;
mod pages;
mod place;
mod problem;
mod screens;
mod submission;
mod viewer;
#[cfg(feature = "ssr")]
pub mod web;
mod words;

pub use pages::App;
