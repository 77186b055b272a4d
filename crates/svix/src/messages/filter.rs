use std::time::Duration;

use carteiro_model::{Event, TimeRange};

use crate::{error::Answer, input::Params};

const INSTANT: Duration = Duration::from_millis(1);

/// The filters that every list of messages or attempts has.
pub(crate) struct MessageFilter {
    pub range: TimeRange,
    channel: Option<String>,
    event_types: Vec<String>,
}

impl MessageFilter {
    pub fn parse(params: &Params) -> Answer<Self> {
        params.refuse("tag")?;
        // Neither of these times is part of the range.
        let (since, until) =
            (params.time("after")?.map(|it| it + INSTANT), params.time("before")?.map(|it| it - INSTANT));
        let (channel, event_types) = (params.text("channel").map(Into::into), params.list("event_types"));
        Ok(Self { range: TimeRange { since, until }, channel, event_types })
    }

    /// By all but the range.
    pub fn takes(&self, event: &Event) -> bool {
        self.channel.as_ref().is_none_or(|channel| event.channels.contains(channel))
            && (self.event_types.is_empty() || self.event_types.contains(&event.event_type))
    }
}
