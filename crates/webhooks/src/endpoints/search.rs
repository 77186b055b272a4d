//! Finds endpoints by part of their name or URL: literally, but in any letter case and with or without accents.

use carteiro_model::{Reason, limits, text};
use carteiro_net::{EndpointUrl, decoded_url};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::EndpointRecord;

pub(super) struct Search {
    folded: String,
    /// A whole URL also finds the endpoint that has another spelling of it.
    url: Option<EndpointUrl>,
}

fn fold(text: &str) -> String {
    text.nfd().filter(|letter| !is_combining_mark(*letter)).flat_map(char::to_lowercase).collect()
}

impl Search {
    pub fn parse(typed: &str) -> Result<Self, Reason> {
        let url = EndpointUrl::inspect(typed);
        let typed = text::line(typed, if url.is_some() { limits::URL_LENGTH } else { limits::SEARCH_LENGTH })?;
        Ok(Self { folded: fold(typed), url })
    }

    pub fn matches(&self, EndpointRecord { name, url, .. }: &EndpointRecord) -> bool {
        let is_same_url = self.url.as_ref().is_some_and(|typed| typed.as_str() == url);
        is_same_url || [name, url, &decoded_url(url)].into_iter().any(|text| fold(text).contains(&self.folded))
    }
}
