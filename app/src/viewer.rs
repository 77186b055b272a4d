use carteiro_model::{Locale, WorkspaceId};
use serde::{Deserialize, Serialize};

/// Who a page was rendered for. It only shapes the page: the server checks each request for itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Viewer {
    pub email: String,
    pub workspace: WorkspaceId,
    pub workspace_name: String,
    pub manages_webhooks: bool,
    pub locale: Locale,
    pub return_url: Option<String>,
}
