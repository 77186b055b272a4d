//! The parts that more than one page uses.

pub mod code;
pub mod field;
pub mod focus;
pub mod form;
pub mod frame;
pub mod listing;
pub mod loading;
pub mod secret;
pub mod time;
