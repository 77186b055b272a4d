//! The addresses of the console's pages.

use carteiro_model::{Reason, WorkspaceId};

use crate::address::Address;

pub const OVERVIEW: &str = "/console";
pub const SEARCH: &str = "/console/search";
pub const FAILING: &str = "/console/failing-endpoints";
pub const WORKSPACES: &str = "/console/workspaces";
pub const EVENT_TYPES: &str = "/console/event-types";
/// The type is in the query, since its name may have a slash.
pub const EVENT_TYPE: &str = "/console/event-types/editor";
pub const OUTBOX: &str = "/console/outbox";
pub const KEYS: &str = "/console/keys";
pub const OWN_WEBHOOKS: &str = "/console/webhooks";
pub const AUDIT_LOG: &str = "/console/audit-log";
pub const LANGUAGE: &str = "/console/language";
pub const SIGN_OUT: &str = "/console/sign-out";

pub fn at(path: &str) -> Address {
    Address::new(path, "")
}

/// A route under a workspace.
pub fn in_workspace(id: &WorkspaceId, rest: &str) -> Address {
    at(&format!("{WORKSPACES}/{id}{rest}"))
}

pub fn workspace(id: &WorkspaceId) -> Address {
    if id.is_operators() { at(OWN_WEBHOOKS) } else { in_workspace(id, "") }
}

pub fn event(workspace: &WorkspaceId, event: &str) -> Address {
    in_workspace(workspace, &format!("/events/{event}"))
}

pub fn search(text: &str) -> Address {
    at(SEARCH).with("search", text)
}

/// The workspace that a path names, which can be the operator's own.
pub fn workspace_id(segment: String) -> Result<WorkspaceId, Reason> {
    segment.try_into().map_err(|_| Reason::not_found("workspace"))
}

/// A page that a form has named. It cannot be one outside the console.
pub fn page_or_overview(text: Option<&str>) -> Address {
    let (path, query) = text.map_or(("", ""), |text| text.split_once('?').unwrap_or((text, "")));
    let is_plain = path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_@".contains(&byte));
    if is_plain && path.starts_with("/console/") { Address::new(path, query) } else { at(OVERVIEW) }
}
