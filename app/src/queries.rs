//! The query parameters of each page.

use carteiro_model::{
    ApiKeyId, DeliveryId, DeliveryStatus, EndpointId, Include, MemberId, RecoveryId, RecoveryPlan, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::{
    address::{Address, Section},
    typed_time::TypedTime,
};

/// A form that is open above the rest of a page.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Panel {
    New,
    Edit,
    Recover,
    /// Says how many events a recovery would send, and offers to start it.
    Confirm,
    Erase,
    Rotate,
    Delete,
    Invite,
    Role,
    Remove,
    Leave,
}

/// What both logs are filtered by.
pub struct LogFilter {
    pub search: Option<String>,
    pub event_type: Option<String>,
    pub start: TypedTime,
    pub end: TypedTime,
}

impl LogFilter {
    pub fn is_set(&self) -> bool {
        [&self.search, &self.event_type, &self.start.text, &self.end.text].into_iter().any(Option::is_some)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EndpointsQuery {
    pub search: Option<String>,
    pub cursor: Option<String>,
    pub panel: Option<Panel>,
}

impl EndpointsQuery {
    pub fn address(&self) -> Address {
        Address::from_query(Section::Endpoints.path(), self)
    }

    /// The page of one endpoint, which leads back to this place in the list.
    pub fn endpoint(&self, id: EndpointId) -> Address {
        let (list_search, list_cursor) = (self.search.clone(), self.cursor.clone());
        EndpointQuery { list_search, list_cursor, ..EndpointQuery::default() }.address(id)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndpointQuery {
    /// Everything before `cursor` filters the log.
    pub status: Option<DeliveryStatus>,
    pub resolved: Option<bool>,
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    #[serde(alias = "event")]
    pub search: Option<String>,
    pub start: Option<String>,
    pub start_offset: Option<String>,
    pub end: Option<String>,
    pub end_offset: Option<String>,
    pub cursor: Option<String>,
    /// The first page of the log shows only deliveries before this one, so that new ones do not move its rows.
    pub from: Option<DeliveryId>,
    /// The delivery and the recovery that are shown in detail.
    pub delivery: Option<DeliveryId>,
    pub recovery: Option<RecoveryId>,
    pub panel: Option<Panel>,
    /// These four are the recovery that is being planned. With no `include`, its form starts no later than `since`.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// With commas between them.
    pub types: Option<String>,
    pub include: Option<Include>,
    /// The `search` and the `cursor` of the list that the reader came from.
    pub list_search: Option<String>,
    pub list_cursor: Option<String>,
}

impl EndpointQuery {
    pub fn address(&self, id: EndpointId) -> Address {
        Address::from_query(&format!("{}/{id}", Section::Endpoints.path()), self)
    }

    pub fn list(&self) -> EndpointsQuery {
        EndpointsQuery { search: self.list_search.clone(), cursor: self.list_cursor.clone(), panel: None }
    }

    /// The page as it was when it was opened from the list.
    pub fn start(&self) -> Self {
        Self { list_search: self.list_search.clone(), list_cursor: self.list_cursor.clone(), ..Self::default() }
    }

    /// The same page of the log under the same filters, with nothing open.
    pub fn log(&self) -> Self {
        let unplanned = Self { since: None, until: None, types: None, include: None, ..self.clone() };
        Self { from: None, delivery: None, recovery: None, panel: None, ..unplanned }
    }

    pub fn with_panel(&self, panel: Panel) -> Self {
        Self { panel: Some(panel), ..self.log() }
    }

    pub fn filter(&self) -> LogFilter {
        let (start, end) =
            (TypedTime::new(&self.start, &self.start_offset), TypedTime::new(&self.end, &self.end_offset));
        LogFilter { search: self.search.clone(), event_type: self.event_type.clone(), start, end }
    }

    pub fn is_filtered(&self) -> bool {
        self.status.is_some() || self.resolved.is_some() || self.filter().is_set()
    }

    pub fn plan(&self) -> Option<RecoveryPlan> {
        let event_types = self.types.iter().flat_map(|types| types.split(',')).map(str::to_owned).collect();
        Some(RecoveryPlan { since: self.since?, until: self.until, event_types, include: self.include? })
    }

    pub fn with_plan(&self, panel: Panel, RecoveryPlan { since, until, event_types, include }: RecoveryPlan) -> Self {
        Self {
            since: Some(since),
            until,
            types: Some(event_types.join(",")),
            include: Some(include),
            ..self.with_panel(panel)
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EventsQuery {
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    pub search: Option<String>,
    pub start: Option<String>,
    pub start_offset: Option<String>,
    pub end: Option<String>,
    pub end_offset: Option<String>,
    pub cursor: Option<String>,
    /// The event that is shown in the list's place.
    pub event: Option<String>,
    pub panel: Option<Panel>,
}

impl EventsQuery {
    pub fn address(&self) -> Address {
        Address::from_query(Section::Events.path(), self)
    }

    /// An event's page, for a link from outside the list.
    pub fn of_event(id: &str) -> Address {
        Section::Events.address().with("event", id)
    }

    pub fn with_panel(&self, panel: Option<Panel>) -> Address {
        Self { panel, ..self.clone() }.address()
    }

    /// The same place in the list, with nothing open.
    pub fn list(&self) -> Address {
        Self { event: None, panel: None, ..self.clone() }.address()
    }

    pub fn filter(&self) -> LogFilter {
        let (start, end) =
            (TypedTime::new(&self.start, &self.start_offset), TypedTime::new(&self.end, &self.end_offset));
        LogFilter { search: self.search.clone(), event_type: self.event_type.clone(), start, end }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CatalogQuery {
    pub search: Option<String>,
    /// The type that is open.
    #[serde(rename = "type")]
    pub event_type: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ActivityQuery {
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeysQuery {
    pub cursor: Option<String>,
    pub panel: Option<Panel>,
    /// The key that the page offers to revoke.
    pub revoke: Option<ApiKeyId>,
}

impl KeysQuery {
    pub fn address(&self) -> Address {
        Address::from_query(Section::ApiKeys.path(), self)
    }

    pub fn list(&self) -> Self {
        Self { cursor: self.cursor.clone(), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PeopleList {
    #[default]
    Members,
    Invitations,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MembersQuery {
    /// The page has two lists, and this is the one that the cursor is of.
    pub list: Option<PeopleList>,
    pub cursor: Option<String>,
    pub panel: Option<Panel>,
    /// Whom the panel is about.
    pub member: Option<MemberId>,
}

impl MembersQuery {
    pub fn address(&self) -> Address {
        Address::from_query(Section::Members.path(), self)
    }

    pub fn with_panel(&self, panel: Option<Panel>, member: Option<MemberId>) -> Self {
        Self { panel, member, ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_survives_a_round_trip_through_the_url() {
        let query = EndpointsQuery { search: Some("100%41 a&b=c+d [0] %5B #ç?".into()), ..EndpointsQuery::default() };
        let shown = query.address().to_string();
        let (path, parameters) = shown.split_once('?').unwrap();
        assert_eq!(Address::new(path, parameters).query::<EndpointsQuery>(), query);
    }

    #[test]
    fn a_parameter_that_cannot_be_read_does_not_lose_the_others() {
        let address = Address::new("/", "delivery=dlv_0&status=failed&status=pending&type=+&event[a]=1&panel=x&back=1");
        let expected = EndpointQuery { status: Some(DeliveryStatus::Failed), ..EndpointQuery::default() };
        assert_eq!(address.query::<EndpointQuery>(), expected);
    }
}
