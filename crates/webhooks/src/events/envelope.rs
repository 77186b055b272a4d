use carteiro_model::profile::{BodyPart, Profile};
use carteiro_payload::Json;

/// A stored body, for finding the event's data in it again. Nothing is parsed until that is asked for.
pub(crate) struct Envelope<'a> {
    body: Json<'a>,
    profile: &'a Profile,
}

impl<'a> Envelope<'a> {
    pub fn new(body: &'a [u8], profile: &'a Profile) -> Self {
        Self { body: Json::new(str::from_utf8(body).unwrap_or_default().trim()), profile }
    }

    /// `None` if the body has been erased or is a text of the event's own, or if the profile has renamed that member since.
    pub fn data(&self) -> Option<&Json<'a>> {
        match self.profile.has_bare_body() {
            true => Some(&self.body).filter(|body| body.text().starts_with('{')),
            false => self.part(BodyPart::Data),
        }
    }

    pub fn part(&self, wanted: BodyPart) -> Option<&Json<'a>> {
        let (name, _) = self.profile.body.iter().find(|(_, part)| **part == wanted)?;
        self.body.member(name)
    }
}
