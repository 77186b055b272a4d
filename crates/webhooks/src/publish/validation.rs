//! Validates the data of those types that ask for it. For any other event, nothing here parses anything.

use super::group::Accepted;

/// A request with up to this many bytes to validate is validated with its group, which takes microseconds.
const QUICK_BYTES: usize = 16 * 1024;

impl Accepted {
    pub fn is_quick_to_validate(&self) -> bool {
        let to_validate = || self.events().filter_map(|(checked, event)| Some((checked.to_validate.as_ref()?, event)));
        !to_validate().any(|(rules, _)| rules.must_compile())
            && to_validate().map(|(_, event)| event.data.get().len()).sum::<usize>() <= QUICK_BYTES
    }

    /// If one of its events does not fit its schema, this answers it and returns `None`, unless it may be a repeat.
    pub fn validated(mut self) -> Option<Self> {
        let publication = &self.request.publication;
        for (index, (checked, event)) in self.checked.iter_mut().zip(&publication.events).enumerate() {
            match checked.to_validate.take().map_or(Ok(()), |rules| rules.validate(&event.data)) {
                Ok(()) => {}
                Err(refusal) if publication.has_key() => checked.refusal = Some(refusal),
                Err(refusal) => {
                    let refusal = publication.at(index, refusal);
                    self.answer(Err(refusal.into()));
                    return None;
                }
            }
        }
        Some(self)
    }
}
