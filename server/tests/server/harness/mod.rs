mod api;
mod app;
mod browser;
mod deployment;
mod process;

pub use api::{Api, Reply};
pub use app::TestApp;
pub use browser::{Browser, path_of};
pub use carteiro_testkit::{
    Mailpit, WORKSPACE,
    json::{column, merged, sorted, text},
};
pub use deployment::{Deployment, OPERATOR_KEY};
pub use process::{Process, carteiro, signal};
