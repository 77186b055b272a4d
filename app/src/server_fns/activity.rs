use carteiro_model::AuditEntry;
use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use {
    super::lists::{page_request, rows},
    crate::session::{Session, session},
};

use crate::{page_data::Rows, problem::Problem, queries::ActivityQuery};

#[server(input = Json, endpoint = "list_activity")]
pub async fn list_activity(query: ActivityQuery) -> Result<Rows<AuditEntry>, Problem> {
    let Session { portal, caller, .. } = session()?;
    let (accounts, request) = (&portal.accounts, page_request(query.cursor.as_deref())?);
    Ok(rows(accounts.audit_log(&caller, request).await?, accounts.audit_log_before(&caller, request).await?))
}
