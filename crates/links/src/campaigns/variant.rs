//! A variant is a link with `utm_*` parameters. Its address is the link's, followed by the variant's *number*.

use carteiro_model::CampaignId;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

/// Tells one link's variants apart. It is random, so that a new variant does not take a removed one's address, and so
/// that nobody finds a campaign by counting.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct VariantNumber(u32);

impl VariantNumber {
    /// One that is not among those `taken`, to which it is added.
    pub fn take_new(taken: &mut Vec<Self>) -> Self {
        loop {
            let number = Self(rand::random_range(100_000..1_000_000));
            if !taken.contains(&number) {
                taken.push(number);
                return number;
            }
        }
    }

    /// Splits `launch/123456` into the link's key and the number. Any other path is taken for a key alone.
    pub fn split_from(path: &str) -> (&str, Option<Self>) {
        let split = path.split_once('/').and_then(|(key, number)| Some((key, Some(Self(number.parse().ok()?)))));
        split.unwrap_or((path, None))
    }

    pub fn appended_to(self, address: &str) -> String {
        format!("{address}/{}", self.0)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Variant {
    #[serde(default)]
    pub number: VariantNumber,
    pub campaign_id: CampaignId,
    /// Its campaign's title.
    pub campaign: String,
    pub source: Option<String>,
    pub medium: Option<String>,
    pub term: Option<String>,
    pub content: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Variant)]
#[serde(rename_all = "camelCase")]
pub(crate) struct VariantView {
    campaign_id: CampaignId,
    /// Its campaign's title.
    campaign: String,
    source: Option<String>,
    medium: Option<String>,
    term: Option<String>,
    content: Option<String>,
    /// Leads to the link's destination with these as its `utm_*` parameters.
    short_url: String,
}

impl Variant {
    /// Format 1 stored no numbers. Such a variant goes by its position, which the link's next change then stores.
    pub fn deserialize_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Self>, D::Error> {
        let mut variants = Vec::<Self>::deserialize(deserializer)?;
        for (variant, position) in variants.iter_mut().zip(1..) {
            if variant.number == VariantNumber::default() {
                variant.number = VariantNumber(position);
            }
        }
        Ok(variants)
    }

    pub fn has_parameters_of(&self, other: &Self) -> bool {
        *self == Self { number: self.number, ..other.clone() }
    }

    /// Its parameters, encoded as the query of a URL.
    pub fn query(&self) -> String {
        let parameters = [
            ("utm_source", self.source.as_ref()),
            ("utm_medium", self.medium.as_ref()),
            ("utm_campaign", Some(&self.campaign)),
            ("utm_term", self.term.as_ref()),
            ("utm_content", self.content.as_ref()),
        ];
        let given = parameters.into_iter().filter_map(|(name, value)| Some((name, value?)));
        form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    }

    pub fn view(self, link_address: &str) -> VariantView {
        let Self { number, campaign_id, campaign, source, medium, term, content } = self;
        let short_url = number.appended_to(link_address);
        VariantView { campaign_id, campaign, source, medium, term, content, short_url }
    }
}

/// Adds a variant's `query` to a destination, in place of any parameters of the same names. The rest of the destination
/// keeps its bytes, which decoding and encoding its query would not do.
pub(crate) fn with_query(destination: &str, query: &str) -> String {
    fn name_of(pair: &str) -> Option<&str> {
        pair.split('=').next()
    }
    let (rest, fragment) = destination.split_at(destination.find('#').unwrap_or(destination.len()));
    let (page, own_query) = rest.split_once('?').unwrap_or((rest, ""));
    let is_kept = |own: &&str| query.split('&').all(|added| name_of(added) != name_of(own));
    let pairs: Vec<_> = own_query.split_terminator('&').filter(is_kept).chain([query]).collect();
    format!("{page}?{}{fragment}", pairs.join("&"))
}
