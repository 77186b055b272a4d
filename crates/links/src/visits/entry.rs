//! A visit as an entry of the stream.

use carteiro_model::{EventId, LinkId, QrCodeId, VisitId, WorkspaceId, profile::Aggregate};
use carteiro_outbox::{NewEvent, Receipt};
use carteiro_store::Result;
use redis::{Cmd, streams::StreamId};
use serde::{Deserialize, Serialize};

const DOMAIN_BYTES: usize = 253;
const KEY_BYTES: usize = 64;

/// What a batch says of a visit, beside its id and time.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Visited {
    pub link_id: LinkId,
    pub domain: String,
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub qr_id: Option<QrCodeId>,
}

pub(super) struct Visit {
    /// It begins with the time. Unlike the stream's own id, it does not repeat after Redis has been wiped.
    pub id: VisitId,
    pub workspace: WorkspaceId,
    pub visited: Visited,
}

fn cut(mut text: String, max: usize) -> String {
    text.truncate(text.floor_char_boundary(max));
    text
}

impl Visit {
    pub fn append_to(&self, stream: &str) -> Cmd {
        let (Visited { link_id, domain, key, qr_id }, mut command) = (&self.visited, redis::cmd("XADD"));
        command.arg((stream, "*", "visitId", self.id.to_string(), "workspaceId", self.workspace.as_str()));
        command.arg(("linkId", link_id.to_string(), "domain", domain, "key", key));
        command.arg(qr_id.map(|id| ("qrId", id.to_string())));
        command
    }

    /// An error is the name of the field that is missing or wrong.
    pub fn read(entry: &StreamId) -> Result<Self, &'static str> {
        fn field<T: std::str::FromStr>(entry: &StreamId, name: &'static str) -> Result<T, &'static str> {
            entry.get::<String>(name).and_then(|text| text.parse().ok()).ok_or(name)
        }
        let visited = Visited {
            link_id: field(entry, "linkId")?,
            domain: cut(field(entry, "domain")?, DOMAIN_BYTES),
            key: cut(field(entry, "key")?, KEY_BYTES),
            qr_id: entry.contains_key("qrId").then(|| field(entry, "qrId")).transpose()?,
        };
        Ok(Self { id: field(entry, "visitId")?, workspace: field(entry, "workspaceId")?, visited })
    }

    pub fn receipt(&self, stream_id: &str) -> Result<Receipt> {
        let event_type = if self.visited.qr_id.is_some() { "qr.scanned" } else { "link.clicked" };
        let event =
            NewEvent::about(&self.workspace, event_type, Aggregate::new("link", self.visited.link_id), &self.visited)?;
        Ok(Receipt {
            id: EventId::from_bytes(self.id.to_bytes()),
            entry_id: stream_id.into(),
            time: self.id.created_at(),
            event,
        })
    }
}
