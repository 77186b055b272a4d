//! The headers of a request.

use std::sync::Arc;

use carteiro_model::{
    Timestamp,
    profile::{HeaderSource, Profile, TEST_EVENT},
};
use carteiro_store::{Error, Result};
use http::{
    HeaderMap, HeaderName, HeaderValue,
    header::{CONTENT_TYPE, USER_AGENT},
};

use super::{CustomHeaders, Message, signing::Signer};

const STANDARD_SIGNATURE: &str = "webhook-signature";

/// What a header holds, of the things that differ from one request to the next.
#[derive(Clone, Copy)]
enum Content {
    EventId,
    EventType,
    DeliveryId,
    Attempt,
    Sequence,
    Seconds,
    /// Only for a test whose body does not say that it is one.
    TestMark,
    /// Only for an event whose own body has one, and is not replaced by a template's.
    MediaType,
    StandardSignature,
    /// It comes after `webhook-signature`, and copies that.
    StandardSignatureAgain,
    BrandedSignature,
    CustomSignature,
}

/// What all the requests to one destination have in common.
pub(super) struct Headers {
    profile: Arc<Profile>,
    /// With none, the signatures are left out.
    signer: Option<Signer>,
    fixed: HeaderMap,
    varying: Vec<(HeaderName, Content)>,
}

impl Headers {
    /// The profile's headers win over the endpoint's, which may have been stored before the profile had them.
    pub fn new(profile: Arc<Profile>, signer: Option<Signer>, custom: CustomHeaders) -> Result<Self> {
        let name = |name: &str| HeaderName::try_from(name).map_err(Error::fault);
        let value = |text: &str| HeaderValue::try_from(text).map_err(Error::fault);
        let (mut fixed, mut varying) = (HeaderMap::new(), Vec::new());
        fixed.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (custom_name, secret) in custom {
            let mut value = value(secret.expose())?;
            value.set_sensitive(true);
            fixed.insert(name(&custom_name)?, value);
        }
        if let Some(agent) = &profile.user_agent {
            fixed.insert(USER_AGENT, value(agent)?);
        }
        for (ending, content) in [
            ("Signature", Content::BrandedSignature),
            ("Event-Id", Content::EventId),
            ("Delivery-Id", Content::DeliveryId),
            ("Sequence", Content::Sequence),
        ] {
            if let Some(branded) = profile.branded_header(ending) {
                varying.push((name(&branded)?, content));
            }
        }
        let standard = [
            ("webhook-id", Content::EventId),
            ("webhook-timestamp", Content::Seconds),
            (STANDARD_SIGNATURE, Content::StandardSignature),
            ("content-type", Content::MediaType),
            ("webhook-test", Content::TestMark),
        ];
        varying.extend(standard.map(|(name, content)| (HeaderName::from_static(name), content)));
        if let Some(signature) = &profile.signature {
            varying.push((name(&signature.header)?, Content::CustomSignature));
            if let Some(header) = &signature.timestamp_header {
                varying.push((name(header)?, Content::Seconds));
            }
        }
        for (header, source) in &profile.headers {
            match source {
                HeaderSource::Text(text) => _ = fixed.insert(name(header)?, value(text)?),
                HeaderSource::Type => varying.push((name(header)?, Content::EventType)),
                HeaderSource::Id => varying.push((name(header)?, Content::EventId)),
                HeaderSource::Delivery => varying.push((name(header)?, Content::DeliveryId)),
                HeaderSource::Attempt => varying.push((name(header)?, Content::Attempt)),
                HeaderSource::Timestamp => varying.push((name(header)?, Content::Seconds)),
                HeaderSource::Signature => varying.push((name(header)?, Content::StandardSignatureAgain)),
            }
        }
        Ok(Self { profile, signer, fixed, varying })
    }

    /// Those of the endpoint's custom headers.
    pub fn secret_values(&self) -> impl Iterator<Item = &HeaderValue> {
        self.fixed.values().filter(|value| value.is_sensitive())
    }

    /// Whether it is a test, and its body does not say so.
    fn needs_test_mark(&self, message: &Message<'_>) -> bool {
        let may_lack_type = self.profile.has_bare_body() || message.has_template;
        message.is_example || (message.event_type == TEST_EVENT && may_lack_type)
    }

    pub fn of(&self, message: &Message<'_>, body: &[u8], signed_at: Timestamp) -> Result<HeaderMap> {
        let (event_id, seconds) = (self.profile.show_event_id(message.event), signed_at.seconds());
        let (signer, signature) = (self.signer.as_ref(), self.profile.signature.as_ref());
        let mut headers = HeaderMap::with_capacity(self.fixed.len() + self.varying.len() + 2);
        headers.extend(self.fixed.iter().map(|(name, value)| (name.clone(), value.clone())));
        for (name, content) in &self.varying {
            let text = match content {
                Content::EventId => Some(event_id.clone()),
                Content::EventType => Some(message.event_type.into()),
                Content::DeliveryId => Some(message.delivery.to_string()),
                Content::Attempt => Some(message.attempt_number.to_string()),
                Content::Sequence => message.sequence.map(|sequence| sequence.to_string()),
                Content::Seconds => Some(seconds.to_string()),
                Content::TestMark => self.needs_test_mark(message).then(|| "true".into()),
                Content::StandardSignature => signer.map(|signer| signer.standard(&event_id, seconds, body)),
                Content::StandardSignatureAgain => {
                    headers.get(STANDARD_SIGNATURE).and_then(|it| it.to_str().ok()).map(Into::into)
                }
                Content::MediaType => message.content_type.filter(|_| !message.has_template).map(Into::into),
                Content::BrandedSignature => signer.map(|signer| signer.branded(seconds, body)),
                Content::CustomSignature => signer.zip(signature).map(|(signer, it)| signer.custom(it, seconds, body)),
            };
            if let Some(text) = text {
                headers.insert(name, HeaderValue::try_from(text).map_err(Error::fault)?);
            }
        }
        Ok(headers)
    }
}
