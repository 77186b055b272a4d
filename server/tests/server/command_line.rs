//! What the binary says about itself.

use std::collections::BTreeSet;

use carteiro::commands::Cli;
use clap::{Command, CommandFactory};

use crate::harness::{Process, carteiro};

async fn output(arguments: &[&str]) -> String {
    Process::spawn(&mut carteiro(arguments)).output().await
}

fn variables_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_uppercase() && letter != '_');
    let starts = ["CARTEIRO_", "WEBHOOK_", "PLATFORM_", "MONGODB_", "REDIS_", "OTEL_EXPORTER_OTLP_ENDPOINT"];
    words.filter(|word| starts.iter().any(|start| word.starts_with(start))).collect()
}

#[tokio::test]
async fn the_help_and_the_manual_list_every_variable_that_is_read() {
    let mut read = variables_in(concat!(
        include_str!("../../../crates/api/src/settings.rs"),
        include_str!("../../../crates/traces/src/export.rs"),
        include_str!("../../src/logging.rs")
    ));
    // `carteiro local` leaves it for the helper commands.
    read.remove(carteiro::settings::BOUND_ADDRESS);
    assert_eq!(variables_in(&output(&["serve", "--help"]).await), read);
    assert_eq!(variables_in(include_str!("../../../docs/configuration.md")), read);
}

#[test]
fn every_command_and_flag_is_explained() {
    fn check(command: &Command) {
        assert!(command.get_about().is_some(), "{}", command.get_name());
        command.get_arguments().for_each(|flag| assert!(flag.get_help().is_some(), "{}", flag.get_id()));
        command.get_subcommands().for_each(check);
    }
    check(&Cli::command());
}

#[tokio::test]
async fn it_prints_its_version_and_completions() {
    assert_eq!(output(&["--version"]).await, format!("carteiro {} (data format 2)\n", env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "fish", "zsh"] {
        assert!(output(&["completions", shell]).await.contains("sign-in-link"), "{shell}");
    }
}
