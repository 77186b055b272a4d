use std::io::{self, IsTerminal};

use anyhow::Result;
use tracing_subscriber::EnvFilter;

use crate::settings::Variables;

/// Libraries are left out: their lines can hold a customer's host name or URL.
const DEFAULT_FILTER: &str = "carteiro=info";

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Text,
}

/// Logs go to standard error, which leaves standard output to a command's own results.
pub fn start(variables: &Variables, default: Format) -> Result<()> {
    let fix = "write a filter such as carteiro=debug";
    let filter = variables.parse("CARTEIRO_LOG", fix, |text| EnvFilter::try_new(text).ok())?;
    let format = variables.parse("CARTEIRO_LOG_FORMAT", "set it to json or text", |text| {
        [("json", Format::Json), ("text", Format::Text)]
            .into_iter()
            .find_map(|(name, format)| text.eq_ignore_ascii_case(name).then_some(format))
    })?;
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter.unwrap_or_else(|| EnvFilter::new(DEFAULT_FILTER)))
        .with_writer(io::stderr);
    match format.unwrap_or(default) {
        Format::Json => logs.json().flatten_event(true).init(),
        Format::Text => logs.with_target(false).with_ansi(io::stderr().is_terminal()).init(),
    }
    Ok(())
}
