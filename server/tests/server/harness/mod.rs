mod api;
mod app;
mod browser;
mod deployment;
mod mailpit;
mod process;

pub use api::{Api, Reply};
pub use app::TestApp;
pub use browser::{Browser, path_of};
pub use deployment::{Deployment, OPERATOR_KEY, WORKSPACE};
pub use mailpit::Mailpit;
pub use process::{Process, carteiro, signal};
use serde_json::Value;

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).into()
}

/// One field of each row.
pub fn column(rows: &[Value], field: &str) -> Vec<Value> {
    rows.iter().map(|row| row[field].clone()).collect()
}

/// `base`, with the members of `changes` put over its own.
pub fn merged(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}
