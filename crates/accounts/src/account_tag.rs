use std::fmt;

use carteiro_model::WorkspaceId;
use sha2::{Digest, Sha256};

/// How many hex digits stand for the workspace, and then for the person.
const PART: usize = 8;

/// A short name for one person in one workspace, which is no secret and proves nothing.
///
/// A browser can be signed in to several accounts, so each address of Settings has a tag that says which one its tab
/// is for. Signing in again gives the same tag. A link in a mail has only the half that stands for the workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccountTag(String);

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..PART / 2])
}

impl AccountTag {
    pub(crate) fn new(workspace: &WorkspaceId, person: &str) -> Self {
        Self(digest(workspace.as_str()) + &digest(person))
    }

    /// Stands for anyone in the workspace.
    pub fn of_workspace(workspace: &WorkspaceId) -> Self {
        Self(digest(workspace.as_str()))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let is_tag = [PART, 2 * PART].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_tag.then(|| Self(text.to_ascii_lowercase()))
    }

    pub fn has_workspace_of(&self, other: &Self) -> bool {
        self.0[..PART] == other.0[..PART]
    }
}

impl fmt::Display for AccountTag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
