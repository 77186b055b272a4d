use anyhow::{Context, Result};
use carteiro_model::{OnField, WorkspaceId, text::Email};
use clap::Args;

use super::data_dir::DataDir;

#[derive(Args)]
pub struct SignInLink {
    /// The workspace to sign in to
    #[arg(long, value_name = "ID")]
    workspace: WorkspaceId,
    /// The address of one of its members
    #[arg(long)]
    email: String,
    #[command(flatten)]
    dir: DataDir,
}

impl SignInLink {
    pub async fn run(self) -> Result<()> {
        let email = Email::parse(Some(&self.email)).on("--email")?;
        let accounts = &self.dir.services().await?.accounts;
        accounts.workspace(&self.workspace).await.context("--workspace")?;
        let member = accounts.member(&self.workspace, &email).await.context("--email")?;
        println!("{}", accounts.sign_in_link(&member).await?.expose());
        Ok(())
    }
}
