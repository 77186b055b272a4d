//! The screen that `carteiro local` prints: three steps to a first delivery, and then every key and link.

use std::{fmt::Write, net::SocketAddr, path};

use anyhow::Result;
use carteiro_accounts::{ApiKeyInput, Member};
use carteiro_model::{Actor, Locale, Scope, WorkspaceId, profile::CatalogEntry};
use carteiro_outbox::Reader;

use super::{
    console_link,
    data_dir::{DataDir, quoted},
    samples::{self, FIRST_TYPE, OWNER},
};
use crate::services::Services;

/// It makes the sample workspaces and types on a first start.
pub async fn welcome(dir: &DataDir, services: &Services, address: SocketAddr) -> Result<String> {
    samples::register_event_types(services).await?;
    let leading = samples::leading_workspace(services, &dir.variables()?)?;
    let (mut keys, mut links, mut settings) = (String::new(), String::new(), String::new());
    for profile in services.accounts.profiles().names() {
        let id = profile.parse()?;
        let Some(owner) = samples::owner_of(services, &id, profile).await? else { continue };
        let link = services.accounts.sign_in_link(&owner).await?;
        writeln!(keys, "  {:<20} {}", format!("API key of {id}"), workspace_key(dir, services, &owner).await?)?;
        match id == leading {
            true => settings = link.expose().into(),
            false => writeln!(links, "  {profile:<20} {}", link.expose())?,
        }
    }
    let operator_key = services.settings.operator_key.as_ref().map_or("(unset)", |key| key.expose());
    let program = quoted(&std::env::current_exe()?.to_string_lossy());
    let flag = format!("--data-dir {}", quoted(&path::absolute(&dir.path)?.to_string_lossy()));
    let curl = |method, path: &str, body: &str| {
        let key = quoted(&format!("Authorization: Bearer {operator_key}"));
        format!("curl{method} http://{address}{path} -H {key} -H 'Content-Type: application/json' -d {}", quoted(body))
    };
    let (event_type, data, to_register) = match first_type(services, &leading).await? {
        Some(CatalogEntry { name, example, batched, .. }) => {
            (name, if batched { "{}".into() } else { example.to_string() }, None)
        }
        None => {
            (FIRST_TYPE.into(), "{}".into(), Some(format!("/v1/admin/profiles/{leading}/event-types/{FIRST_TYPE}")))
        }
    };
    let registering = to_register
        .map(|path| format!("Register an event type, since it has none:\n  {}\n", curl(" -X PUT", &path, "{}")));
    let event = format!(r#"{{"workspaceId":"{leading}","type":"{event_type}","data":{data}}}"#);
    let console = console_link::create_default(services).await?;
    let console = console.expose();
    Ok(format!(
        "\nCarteiro is running at http://{address}, with its data in {}\n\n\
         Open Settings, in the workspace {leading}:\n  {settings}\n\
         In a second terminal, start a receiver:\n  {program} listen {flag}\n\
         {}In a third, publish an event:\n  {program} publish {flag} {event_type}\n\n\
         ── For later ──\n\
         The operator's console. `carteiro console-link` makes more links:\n  {console}\n\
         The same event over REST:\n  {}\n\
         Keys:\n  Operator key         {operator_key}\n{keys}\
         Settings of the other workspaces, as {OWNER}. A link works once, and `carteiro sign-in-link` makes more:\n{links}\n\
         Press Ctrl-C to stop.",
        dir.path.display(),
        registering.unwrap_or_default(),
        curl("", "/v1/events", &event),
    ))
}

/// The type to suggest publishing, if the workspace has any.
async fn first_type(services: &Services, id: &WorkspaceId) -> Result<Option<CatalogEntry>> {
    let reader = Reader::of_operator(services.settings.profiles.get(id.as_str())?, id);
    let catalog = services.webhooks.event_types().catalog(reader, Locale::English).await?;
    Ok(catalog.into_iter().min_by_key(|entry| (entry.batched, entry.name != FIRST_TYPE)))
}

/// Only a hash of a key is in the database, so the key itself is kept with the settings, to be shown again.
async fn workspace_key(dir: &DataDir, services: &Services, owner: &Member) -> Result<String> {
    let accounts = &services.accounts;
    let name = format!("CARTEIRO_API_KEY_{}", owner.workspace_id.as_str().to_uppercase().replace('-', "_"));
    if let Some(key) = dir.saved()?.get(&name)
        && accounts.caller_with_key(key).await.is_ok_and(|caller| {
            caller.may_read_webhooks().is_ok() && Scope::ALL.iter().all(|scope| caller.has_scope(*scope))
        })
    {
        return Ok(key.into());
    }
    let input = ApiKeyInput { name: Some("carteiro local".into()), ..ApiKeyInput::with_scopes(Scope::ALL) };
    let key = accounts.create_api_key_as(&Actor::operator(), owner, &input, None, None).await?.key;
    dir.save(&name, key.expose())?;
    Ok(key.expose().into())
}
