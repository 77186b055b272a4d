use anyhow::Result;
use carteiro_accounts::{ApiKeyInput, WorkspaceInput};
use carteiro_model::{Actor, Scope, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_store::Error;
use clap::{Args, Subcommand};
use serde_json::json;

use super::data_dir::DataDir;

#[derive(Subcommand)]
pub enum Workspace {
    /// Create an enabled workspace, and print its id, an API key with every scope and a sign-in link
    Create(Create),
}

#[derive(Args)]
pub struct Create {
    /// What its members call it
    #[arg(long)]
    name: String,
    /// The address of its first owner
    #[arg(long, value_name = "EMAIL")]
    owner: String,
    /// Your application's own id for it [default: a random one]
    #[arg(long)]
    id: Option<WorkspaceId>,
    /// The contract that its webhooks follow, which cannot be changed later [default: CARTEIRO_DEFAULT_PROFILE, or shortn]
    #[arg(long)]
    profile: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    dir: DataDir,
}

impl Workspace {
    pub async fn run(self) -> Result<()> {
        let Self::Create(Create { name, owner, id, profile, json, dir }) = self;
        let accounts = &dir.services().await?.accounts;
        let id = id.map_or_else(|| format!("ws_{}", hex::encode(rand::random::<[u8; 10]>())).parse(), Ok)?;
        let input = WorkspaceInput { name: Some(name), profile, owner_email: Some(owner), ..WorkspaceInput::default() };
        let created = accounts.add_workspace(&Operator::of_this_process(), &id, &input).await.map_err(name_the_flag)?;
        let input = ApiKeyInput::with_scopes(Scope::ALL);
        let key = accounts.create_api_key_as(&Actor::operator(), &created.owner, &input, None, None).await?.key;
        let link = accounts.sign_in_link(&created.owner).await?;
        if json {
            println!("{}", json!({ "workspaceId": id, "apiKey": key, "signInUrl": link }));
        } else {
            println!("workspaceId: {id}\napiKey: {}\nsignInUrl: {}", key.expose(), link.expose());
        }
        Ok(())
    }
}

pub fn name_the_flag(mut error: Error) -> Error {
    if let Error::Refused(refusal) = &mut error {
        refusal.field = refusal.field.take().map(|field| format!("--{}", field.trim_end_matches("Email")));
    }
    error
}
