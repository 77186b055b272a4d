use anyhow::Result;
use carteiro_model::Secret;
use carteiro_operator::{ConsoleLinkInput, Operator};
use clap::Args;

use super::{data_dir::DataDir, workspace::name_the_flag};
use crate::services::Services;

const DEFAULT_NAME: &str = "Operator";
const DEFAULT_ACCESS: &str = "full";

#[derive(Args)]
pub struct ConsoleLink {
    /// Whom it signs in, as the audit log is to name them
    #[arg(long, default_value = DEFAULT_NAME)]
    name: String,
    /// What they may do: read or full
    #[arg(long, default_value = DEFAULT_ACCESS)]
    access: String,
    #[command(flatten)]
    dir: DataDir,
}

impl ConsoleLink {
    pub async fn run(self) -> Result<()> {
        println!("{}", create(&*self.dir.services().await?, &self.name, &self.access).await?.expose());
        Ok(())
    }
}

/// The link that the command prints when it is given no flags.
pub async fn create_default(services: &Services) -> Result<Secret> {
    create(services, DEFAULT_NAME, DEFAULT_ACCESS).await
}

async fn create(services: &Services, name: &str, access: &str) -> Result<Secret> {
    let input = ConsoleLinkInput { name: Some(name.into()), access: Some(access.into()), locale: None };
    let operator = Operator::of_this_process();
    Ok(services.accounts.operators().create_console_link(&operator, &input, None).await.map_err(name_the_flag)?)
}
