//! What people read, in their language: the Fluent messages of `locales/`, numbers and dates.

use std::sync::OnceLock;

use carteiro_model::{ErrorCode, ErrorDetail, Failure, Locale, Reason, Timestamp};
pub use fluent::FluentValue as Value;
use fluent::{FluentArgs, FluentResource, concurrent::FluentBundle};

macro_rules! sources {
    ($folder:literal) => {
        &[
            include_str!(concat!("../../../locales/", $folder, "/common.ftl")),
            include_str!(concat!("../../../locales/", $folder, "/settings.ftl")),
            #[cfg(not(target_arch = "wasm32"))]
            include_str!(concat!("../../../locales/", $folder, "/console.ftl")),
            #[cfg(not(target_arch = "wasm32"))]
            include_str!(concat!("../../../locales/", $folder, "/mail.ftl")),
            #[cfg(not(target_arch = "wasm32"))]
            include_str!(concat!("../../../locales/", $folder, "/public.ftl")),
        ]
    };
}

/// The text of a language's files.
pub fn sources(locale: Locale) -> &'static [&'static str] {
    match locale {
        Locale::English => sources!("en"),
        Locale::Portuguese => sources!("pt"),
        Locale::Spanish => sources!("es"),
    }
}

pub struct Language {
    locale: Locale,
    bundle: FluentBundle<FluentResource>,
}

impl Language {
    pub fn of(locale: Locale) -> &'static Self {
        static LOADED: [OnceLock<Language>; Locale::ALL.len()] = [const { OnceLock::new() }; _];
        LOADED[locale as usize].get_or_init(|| Self::load(locale))
    }

    fn load(locale: Locale) -> Self {
        let mut bundle = FluentBundle::new_concurrent(locale.as_str().parse().into_iter().collect());
        // The invisible marks would spoil copied URLs, and none of these languages runs right to left.
        bundle.set_use_isolating(false);
        bundle.set_formatter(Some(match locale {
            Locale::English => |value, _| as_number(Locale::English, value),
            Locale::Portuguese => |value, _| as_number(Locale::Portuguese, value),
            Locale::Spanish => |value, _| as_number(Locale::Spanish, value),
        }));
        // That every file parses is tested.
        for resource in sources(locale).iter().filter_map(|text| FluentResource::try_new((*text).into()).ok()) {
            bundle.add_resource_overriding(resource);
        }
        Self { locale, bundle }
    }

    pub fn locale(&self) -> Locale {
        self.locale
    }

    pub fn has(&self, id: &str) -> bool {
        self.bundle.has_message(id)
    }

    pub fn say(&self, id: &str, values: &[(&str, Value<'_>)]) -> String {
        let Some(pattern) = self.bundle.get_message(id).and_then(|message| message.value()) else { return id.into() };
        let values: FluentArgs<'_> = values.iter().cloned().collect();
        self.bundle.format_pattern(pattern, Some(&values), &mut Vec::new()).into()
    }

    /// The date and time in a zone that is `offset` minutes ahead of UTC, which it names.
    pub fn time(&self, time: Timestamp, offset: i32) -> String {
        let (local, zone) = (time.shifted(offset).calendar(), zone_name(offset));
        let clock = format!("{:02}:{:02}:{:02} {zone}", local.hour(), local.minute(), local.second());
        let (year, month) = (local.year().to_string(), u8::from(local.month()));
        self.say(
            "date-time",
            &[("year", year.into()), ("month", month.into()), ("day", local.day().into()), ("clock", clock.into())],
        )
    }

    /// A whole sentence. Reasons that only programs can meet share one.
    pub fn reason(&self, reason: &Reason) -> String {
        let tagged = serde_json::to_value(reason).unwrap_or_default();
        let variant = tagged.as_object().and_then(|variant| variant.iter().next());
        let id = format!("reason-{}", variant.map_or(tagged.as_str().unwrap_or_default(), |(name, _)| name));
        let fields = variant.and_then(|(_, fields)| fields.as_object()).into_iter().flatten();
        let value = |field: &serde_json::Value| {
            field.as_f64().map_or_else(|| field.as_str().map(str::to_owned).into(), Value::from)
        };
        let values: Vec<_> = fields.map(|(name, field)| (name.as_str(), value(field))).collect();
        self.say(if self.has(&id) { &id } else { "reason-other" }, &values)
    }

    pub fn explain_failure(&self, failure: &Failure) -> (String, String) {
        self.explain_in_detail(failure.error_code, failure.error_detail, failure.http_status)
    }

    /// As [`Language::explain`], but of the exact cause where that is known.
    pub fn explain_in_detail(
        &self,
        error_code: ErrorCode,
        detail: Option<ErrorDetail>,
        http_status: Option<u16>,
    ) -> (String, String) {
        match detail {
            Some(detail) => (self.say(&format!("error-{detail}"), &[]), self.say(&format!("remedy-{detail}"), &[])),
            None => self.explain(error_code, http_status),
        }
    }

    /// What went wrong, and what to do about it.
    pub fn explain(&self, error_code: ErrorCode, http_status: Option<u16>) -> (String, String) {
        let status = http_status.unwrap_or_default();
        let kind = match status {
            401 | 403 => "refused",
            404 | 405 | 410 => "missing",
            429 => "busy",
            500.. => "server",
            _ => "other",
        };
        let values = [("status", status.into()), ("kind", kind.into())];
        (self.say(&format!("error-{error_code}"), &values), self.say(&format!("remedy-{error_code}"), &values))
    }
}

/// For a zone that is `offset` minutes ahead of UTC.
pub fn zone_name(offset: i32) -> String {
    let sign = if offset < 0 { '−' } else { '+' };
    match (offset.unsigned_abs() / 60, offset.unsigned_abs() % 60) {
        (0, 0) => "UTC".into(),
        (hours, 0) => format!("UTC{sign}{hours}"),
        (hours, minutes) => format!("UTC{sign}{hours}:{minutes:02}"),
    }
}

fn as_number(locale: Locale, value: &Value<'_>) -> Option<String> {
    match value {
        Value::Number(number) => Some(grouped(locale, number.value)),
        _ => None,
    }
}

/// For numbers that are not negative.
fn grouped(locale: Locale, number: f64) -> String {
    let (separator, point, grouped_from) = match locale {
        Locale::English => (',', ".", 4),
        Locale::Portuguese => ('.', ",", 4),
        Locale::Spanish => ('.', ",", 5),
    };
    let mut text = number.to_string();
    let whole = text.find('.').unwrap_or(text.len());
    text = text.replace('.', point);
    if whole >= grouped_from {
        (1..whole).rev().filter(|at| (whole - at).is_multiple_of(3)).for_each(|at| text.insert(at, separator));
    }
    text
}
