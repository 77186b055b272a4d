//! The parts that more than one page uses.

pub mod brand;
pub mod code;
pub mod expiry;
pub mod field;
pub mod focus;
pub mod form;
pub mod heading;
pub mod layout;
pub mod link;
pub mod listing;
pub mod loading;
pub mod secret;
pub mod time;
pub mod time_field;
pub mod type_picker;
