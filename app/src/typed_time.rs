//! A time as it is typed in a form. The browser's field has no zone, so the one that its label names is sent with it.

#[cfg(feature = "ssr")]
use {
    carteiro_model::{Reason, Timestamp, text},
    std::time::Duration,
};

#[derive(Clone, Debug, Default)]
pub struct TypedTime {
    /// A local time, with or without seconds.
    pub text: Option<String>,
    /// How many minutes its zone is ahead of UTC.
    pub offset: i32,
}

impl TypedTime {
    pub fn new(text: &Option<String>, offset: &Option<String>) -> Self {
        let offset = offset.as_ref().and_then(|minutes| minutes.parse::<i16>().ok());
        Self { text: text.clone(), offset: offset.unwrap_or_default().into() }
    }
}

#[cfg(feature = "ssr")]
impl TypedTime {
    pub fn first_instant(&self) -> Result<Option<Timestamp>, Reason> {
        Ok(self.span()?.map(|(start, _)| start))
    }

    /// A range that ends at 16:00 takes in the whole of that minute, which may be the present one.
    pub fn last_instant(&self) -> Result<Option<Timestamp>, Reason> {
        Ok(self.span()?.map(|(start, length)| start + length - Duration::from_millis(1)))
    }

    fn span(&self) -> Result<Option<(Timestamp, Duration)>, Reason> {
        let Some(typed) = text::given(self.text.as_deref()) else { return Ok(None) };
        let (as_if_utc, length) = match format!("{typed}:00Z").parse::<Timestamp>() {
            Ok(minute) => (minute, Duration::from_mins(1)),
            Err(_) => (format!("{typed}Z").parse()?, Duration::from_secs(1)),
        };
        Ok(Some((as_if_utc.shifted(-self.offset), length)))
    }
}
