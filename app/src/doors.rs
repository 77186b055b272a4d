//! The server functions. Each one finds the session again, and the operation behind it checks the role and the gates.

use carteiro_model::WorkspaceId;
use leptos::{prelude::*, server_fn::codec::Json};
use serde::{Deserialize, Serialize};

#[cfg(feature = "ssr")]
use crate::web::{answer, session};
use crate::{
    place::Place,
    problem::Problem,
    screens::{Catalog, EndpointDetail, EndpointList, KeyList, MemberList, Screen},
    submission::{Outcome, Submission},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ask {
    /// The one that the page is showing.
    pub workspace: WorkspaceId,
    pub place: Place,
}

#[server(input = Json, prefix = "/settings/api", endpoint = "endpoints")]
pub async fn list_endpoints(ask: Ask) -> Result<Screen<EndpointList>, Problem> {
    let session = session(ask.workspace.as_str())?;
    answer(session.endpoint_list(&ask.place).await.map(|content| session.screen(ask.place, content)))
}

#[server(input = Json, prefix = "/settings/api", endpoint = "endpoint")]
pub async fn show_endpoint(ask: Ask) -> Result<Screen<EndpointDetail>, Problem> {
    let session = session(ask.workspace.as_str())?;
    answer(session.endpoint_detail(&ask.place).await.map(|content| session.screen(ask.place, content)))
}

#[server(input = Json, prefix = "/settings/api", endpoint = "catalog")]
pub async fn show_catalog(ask: Ask) -> Result<Screen<Catalog>, Problem> {
    let session = session(ask.workspace.as_str())?;
    answer(session.catalog().map(|content| session.screen(ask.place, content)))
}

#[server(input = Json, prefix = "/settings/api", endpoint = "keys")]
pub async fn list_keys(ask: Ask) -> Result<Screen<KeyList>, Problem> {
    let session = session(ask.workspace.as_str())?;
    answer(session.key_list(&ask.place).await.map(|content| session.screen(ask.place, content)))
}

#[server(input = Json, prefix = "/settings/api", endpoint = "members")]
pub async fn list_members(ask: Ask) -> Result<Screen<MemberList>, Problem> {
    let session = session(ask.workspace.as_str())?;
    answer(session.member_list(&ask.place).await.map(|content| session.screen(ask.place, content)))
}

#[server(input = Json, prefix = "/settings/api", endpoint = "submit")]
pub async fn submit(submission: Submission) -> Result<Outcome, Problem> {
    let session = session(submission.fields.get("workspace").unwrap_or_default())?;
    answer(session.carry_out(&submission).await)
}
