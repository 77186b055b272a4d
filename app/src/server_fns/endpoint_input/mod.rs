//! Turns the form for an endpoint into the input of an operation, and finds all of its mistakes.

mod credentials;

use std::collections::{BTreeMap, BTreeSet};

use carteiro_model::{Endpoint, EndpointInput, Environment, JsonText, Reason, Refusal, Secret, channels, limits, text};
use carteiro_net::readable_url;
use carteiro_payload::Filter;

use super::rules::is_live_only;
use crate::{
    endpoint_fields::{EndpointFields, HeaderRow, template_digest},
    problem::Problem,
    session::Session,
};

pub struct CheckedForm<'a> {
    fields: &'a EndpointFields,
    pub input: EndpointInput,
    /// Those that an `EndpointInput` cannot express.
    mistakes: Vec<Refusal>,
}

impl<'a> CheckedForm<'a> {
    pub fn new(fields: &'a EndpointFields) -> Self {
        let (mut headers, mut mistakes) = (BTreeMap::new(), Vec::new());
        for (index, row) in fields.headers.iter().enumerate() {
            let ([field, _], name) = (HeaderRow::fields(index), text::trim(&row.name).to_owned());
            match (name.as_str(), unless_blank(row.value.as_ref())) {
                ("", None) => {}
                ("", Some(_)) => mistakes.push(Reason::Required.on(field)),
                _ if headers.contains_key(&name) => mistakes.push(Reason::RepeatedHeader { name }.on(field)),
                (_, value) => _ = headers.insert(name, value),
            }
        }
        let filter = text::given(Some(&fields.filter)).map(Filter::parse).transpose();
        let filter = filter.map_err(|refusal| mistakes.push(at_its_control(refusal))).ok().flatten();
        let metadata = text::given(Some(&fields.metadata)).map(serde_json::from_str).transpose();
        let metadata = metadata.map_err(|_| mistakes.push(Reason::NotTexts.on("metadata"))).ok().flatten();
        let input = EndpointInput {
            name: Some(text::trim(&fields.name).into()),
            url: Some(text::trim(&fields.url).into()),
            events: Some(fields.events.clone()),
            channels: Some(Some(channels::split(&fields.channels))),
            filter: Some(filter.and_then(|filter| JsonText::new(filter.as_str()))),
            // Browsers send each line break of a text area as two characters.
            template: Some(text::given(Some(&fields.template)).map(|text| text.replace("\r\n", "\n"))),
            ordering: Some(text::given(Some(&fields.ordering)).map(str::to_owned)),
            auth: Some(credentials::auth(&fields.credentials)),
            tls: credentials::tls(&fields.credentials).map(Some),
            metadata: Some(metadata),
            environment: fields.environment.clone(),
            max_concurrency: whole_number(&fields.max_concurrency).or(Some(limits::DEFAULT_CONCURRENCY.into())),
            rate_limit: Some(whole_number(&fields.rate_limit)),
            timeout_seconds: Some(whole_number(&fields.timeout_seconds)),
            headers: Some(headers),
            secret: unless_blank(fields.secret.as_ref()),
            ..EndpointInput::default()
        };
        Self { fields, input, mistakes }
    }

    /// Keeps only what differs from the form as it was `opened`, so that what others have changed since stays.
    pub fn changes_since(mut self, opened: &EndpointFields, current: &Endpoint) -> Self {
        let (new, old) = (self.input, CheckedForm::new(opened).input);
        let url = new.url.filter(|url| Some(url) != old.url.as_ref());
        let has_other_origin = credentials::has_other_origin(url.as_deref(), current);
        if has_other_origin {
            self.mistakes.extend(credentials::lost_with_the_origin(new.tls.as_ref().and_then(Option::as_ref), current));
        }
        let (mut headers, old_headers) = (new.headers.unwrap_or_default(), old.headers.unwrap_or_default());
        // A new URL may cost the headers their values, which must be refused rather than done silently.
        let sends_headers = headers != old_headers || (url.is_some() && !current.headers.is_empty());
        // Headers are replaced as a whole, so others' removals and additions are made here too.
        headers.retain(|name, value| {
            value.is_some() || !old_headers.contains_key(name) || current.headers.contains_key(name)
        });
        for name in current.headers.keys().filter(|name| !old_headers.contains_key(*name)) {
            if !headers.keys().any(|typed| typed.eq_ignore_ascii_case(name)) {
                headers.insert(name.clone(), None);
            }
        }
        let input = EndpointInput {
            name: changed(new.name, old.name),
            url,
            events: new.events.filter(|events| as_set(events) != as_set(&opened.events)),
            channels: changed(new.channels, old.channels),
            filter: changed(new.filter, old.filter),
            template: changed(new.template, old.template),
            ordering: changed(new.ordering, old.ordering),
            auth: if has_other_origin && current.auth.is_some() { new.auth } else { changed(new.auth, old.auth) },
            tls: new.tls,
            metadata: changed(new.metadata, old.metadata),
            max_concurrency: changed(new.max_concurrency, old.max_concurrency),
            rate_limit: changed(new.rate_limit, old.rate_limit),
            timeout_seconds: changed(new.timeout_seconds, old.timeout_seconds),
            headers: sends_headers.then_some(headers),
            ..EndpointInput::default()
        };
        Self { input, ..self }
    }

    /// Returns the input, unless it has mistakes as a change to `current` or else as a new endpoint.
    pub async fn accept(
        mut self,
        Session { portal, caller, .. }: &Session,
        current: Option<&Endpoint>,
    ) -> Result<EndpointInput, Problem> {
        if let Some(Some(auth)) = &mut self.input.auth {
            credentials::allow_empty_password(auth, current);
        }
        let refusals = portal.webhooks.check_endpoint(caller, current.map(|endpoint| endpoint.id), &self.input).await?;
        self.mistakes
            .extend(refusals.into_iter().map(|refusal| at_its_control(at_its_row(refusal, &self.fields.headers))));

        let chosen = self.input.environment.as_deref().and_then(|name| name.parse().ok());
        let is_for_tests = current.map(|endpoint| endpoint.environment).or(chosen) == Some(Environment::Test);
        let is_new = |name: &&String| current.is_none_or(|endpoint| !endpoint.events.contains(name));
        let never_sent = self
            .input
            .events
            .iter()
            .flatten()
            .filter(is_new)
            .filter(|name| is_for_tests && is_live_only(&caller.workspace.profile, name));
        self.mistakes.extend(never_sent.map(|name| Reason::LiveOnly { name: name.clone() }.on("events")));
        Problem::if_any(self.mistakes).map(|()| self.input)
    }
}

/// The template that has `digest`. If both sides have changed it, the digest stands in, since it differs from both too.
pub fn opened_template(digest: String, typed: &EndpointFields, current: &Endpoint) -> String {
    let mut known = current.template.iter().chain([&typed.template]);
    known.find(|template| template_digest(template) == digest).cloned().unwrap_or(digest)
}

/// The fields in which `changes` could undo what someone else has done since the form was `opened`.
pub fn clashing_fields(changes: &EndpointInput, opened: &Endpoint, current: &Endpoint) -> Vec<&'static str> {
    let has_new_url = readable_url(&current.url) != readable_url(&opened.url);
    let is_newer = current.revision != opened.revision;
    // A header's value cannot be read, so any later revision may have changed it. And a value that was meant for the
    // old URL must not go to a new one unseen.
    let headers_clash = changes.headers.as_ref().is_some_and(|headers| {
        let keeps =
            |stored: &String| headers.iter().any(|(name, value)| name.eq_ignore_ascii_case(stored) && value.is_none());
        let has_new_value = headers.values().any(Option::is_some);
        (is_newer && !current.headers.keys().all(keeps)) || (has_new_url && has_new_value)
    });
    [
        ("name", changes.name.is_some() && current.name != opened.name),
        ("url", changes.url.is_some() && has_new_url),
        ("events", changes.events.is_some() && as_set(&current.events) != as_set(&opened.events)),
        ("maxConcurrency", changes.max_concurrency.is_some() && current.max_concurrency != opened.max_concurrency),
        ("rateLimit", changes.rate_limit.is_some() && current.rate_limit != opened.rate_limit),
        ("timeoutSeconds", changes.timeout_seconds.is_some() && current.timeout_seconds != opened.timeout_seconds),
        ("headers", headers_clash),
        ("channels", changes.channels.is_some() && current.channels != opened.channels),
        ("filter", changes.filter.is_some() && current.filter != opened.filter),
        ("template", changes.template.is_some() && current.template != opened.template),
        ("ordering", changes.ordering.is_some() && current.ordering != opened.ordering),
        // As with a header's value.
        (
            "auth",
            changes.auth.is_some()
                && ((is_newer && current.auth.is_some()) || current.auth != opened.auth || has_new_url),
        ),
        ("certificate", changes.tls.is_some() && (current.tls != opened.tls || has_new_url)),
        ("metadata", changes.metadata.is_some() && current.metadata != opened.metadata),
    ]
    .into_iter()
    .filter(|(_, clashes)| *clashes)
    .map(|(field, _)| field)
    .collect()
}

fn changed<T: PartialEq>(new: Option<T>, old: Option<T>) -> Option<T> {
    if new == old { None } else { new }
}

fn as_set(names: &[String]) -> BTreeSet<&String> {
    names.iter().collect()
}

pub fn unless_blank(typed: Option<&Secret>) -> Option<Secret> {
    text::given(typed.map(Secret::expose)).map(Secret::new)
}

/// Moves a refusal about a part of `filter`, `auth` or `tls` to the control that has that part.
pub fn at_its_control(refusal: Refusal) -> Refusal {
    let control = match refusal.field.as_deref().map(|field| field.split_once('.').unwrap_or((field, ""))) {
        Some(("filter", _)) => "filter",
        Some(("auth", "" | "type")) => "auth",
        Some(("tls", "")) => "certificate",
        Some(("tls", "key")) => "privateKey",
        Some(("auth" | "tls", member)) => member,
        _ => return refusal,
    };
    refusal.reason.clone().on(control)
}

/// Moves a refusal about one header to the name or the value in its row.
fn at_its_row(refusal: Refusal, rows: &[HeaderRow]) -> Refusal {
    let Some(name) = refusal.field.as_deref().and_then(|field| field.strip_prefix("headers.")) else { return refusal };
    let Some(index) = rows.iter().position(|row| text::trim(&row.name) == name) else {
        return refusal.reason.on("headers");
    };
    let is_about_name = text::name(Some(name)).is_err()
        || matches!(
            refusal.reason,
            Reason::BadHeaderName { .. } | Reason::RepeatedHeader { .. } | Reason::ReservedHeader { .. }
        );
    let [name_field, value_field] = HeaderRow::fields(index);
    refusal.reason.on(if is_about_name { name_field } else { value_field })
}

/// Its thousands may be set apart as any of our languages does it. What is not a number gives 0, which is out of range.
fn whole_number(typed: &str) -> Option<i64> {
    let groups: Vec<_> =
        text::given(Some(typed))?.split(|it: char| it == ',' || it == '.' || it.is_whitespace()).collect();
    let is_grouped = groups.len() == 1
        || (groups[1..].iter().all(|group| group.len() == 3) && !typed.trim().starts_with(['0', ',', '.']));
    Some(groups.concat().parse().ok().filter(|_| is_grouped).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_may_be_set_apart_but_a_fraction_is_no_whole_number() {
        for typed in ["1500", " 1,500 ", "1.500", "1 500", "1\u{202f}500"] {
            assert_eq!(whole_number(typed), Some(1_500), "{typed}");
        }
        assert_eq!(["1.5", "1,50", "0.500", ".500", "1,,500", "many"].map(whole_number), [Some(0); 6]);
        assert_eq!(whole_number(" "), None);
    }
}
