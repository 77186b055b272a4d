//! A visit as an entry of the stream.

use std::{collections::HashMap, str::FromStr};

use carteiro_model::{EventId, LinkId, QrCodeId, VisitId, WorkspaceId, profile::Aggregate};
use carteiro_outbox::{NewEvent, Receipt};
use carteiro_store::Result;
use redis::{Cmd, FromRedisValue, ParsingError, Value};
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

/// An entry as bytes. The library's own type takes names for text, so one that is not would fail a whole page.
pub(super) struct Entry {
    pub id: String,
    fields: HashMap<Vec<u8>, Vec<u8>>,
}

impl FromRedisValue for Entry {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        FromRedisValue::from_redis_value(value).map(|(id, fields)| Self { id, fields })
    }
}

impl Entry {
    fn field<T: FromStr>(&self, name: &'static str) -> Result<T, &'static str> {
        self.fields.get(name.as_bytes()).and_then(|bytes| str::from_utf8(bytes).ok()?.parse().ok()).ok_or(name)
    }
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
    pub fn read(entry: &Entry) -> Result<Self, &'static str> {
        let visited = Visited {
            link_id: entry.field("linkId")?,
            domain: cut(entry.field("domain")?, DOMAIN_BYTES),
            key: cut(entry.field("key")?, KEY_BYTES),
            qr_id: entry.fields.contains_key(b"qrId".as_slice()).then(|| entry.field("qrId")).transpose()?,
        };
        Ok(Self { id: entry.field("visitId")?, workspace: entry.field("workspaceId")?, visited })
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
