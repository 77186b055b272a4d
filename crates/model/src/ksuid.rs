//! The KSUID spelling of an id: 160 bits as 27 base-62 characters, of which the first 32 bits are seconds since 2014.
//!
//! An id needs 128 of those bits, which leaves 32 for a *suffix*. Texts sort as their ids and then their suffixes do.

use crate::{Timestamp, ids::TIME_SHIFT};

const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const LENGTH: usize = 27;
const EPOCH_SECONDS: u32 = 1_400_000_000;
const AFTER_TIME: u128 = (1 << TIME_SHIFT) - 1;

/// The most significant word is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ksuid([u32; 5]);

impl Ksuid {
    /// For an id that was made between 2014 and 2106.
    pub fn new(id: [u8; 16], suffix: u32) -> Self {
        let id = u128::from_be_bytes(id);
        let millis = id >> TIME_SHIFT;
        let (seconds, rest) = ((millis / 1_000) as u32, (millis % 1_000) << TIME_SHIFT | id & AFTER_TIME);
        Self([seconds.wrapping_sub(EPOCH_SECONDS), (rest >> 64) as u32, (rest >> 32) as u32, rest as u32, suffix])
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut words = [0; 5];
        for letter in (text.len() == LENGTH).then_some(text)?.bytes() {
            let mut carry = ALPHABET.iter().position(|known| *known == letter)? as u64;
            for word in words.iter_mut().rev() {
                carry += u64::from(*word) * 62;
                (*word, carry) = (carry as u32, carry >> 32);
            }
            if carry > 0 {
                return None;
            }
        }
        Some(Self(words))
    }

    /// In whole seconds, which is all that another program's KSUID is known to tell.
    pub fn created_at(self) -> Timestamp {
        Timestamp::from_millis(i64::from(self.0[0].wrapping_add(EPOCH_SECONDS)) * 1_000)
    }

    /// What [`Ksuid::new`] was given. `None` for most KSUIDs that other programs have made.
    pub fn id_and_suffix(self) -> Option<([u8; 16], u32)> {
        let [_, high, middle, low, suffix] = self.0;
        let rest = u128::from(high) << 64 | u128::from(middle) << 32 | u128::from(low);
        let millis = Some(rest >> TIME_SHIFT).filter(|millis| *millis < 1_000)? + self.created_at().millis() as u128;
        Some(((millis << TIME_SHIFT | rest & AFTER_TIME).to_be_bytes(), suffix))
    }

    /// The id in a text that has no suffix.
    pub fn id_in(text: &str) -> Option<[u8; 16]> {
        Self::parse(text)?.id_and_suffix().filter(|(_, suffix)| *suffix == 0).map(|(id, _)| id)
    }
}

impl std::fmt::Display for Ksuid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (mut words, mut letters) = (self.0, [0; LENGTH]);
        for letter in letters.iter_mut().rev() {
            let mut remainder = 0;
            for word in &mut words {
                let value = remainder << 32 | u64::from(*word);
                (*word, remainder) = ((value / 62) as u32, value % 62);
            }
            *letter = ALPHABET[remainder as usize];
        }
        f.write_str(str::from_utf8(&letters).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn ids() -> impl Strategy<Value = ([u8; 16], u32)> {
        let id = |(millis, rest, suffix): (u128, u128, u32)| ((millis << TIME_SHIFT | rest).to_be_bytes(), suffix);
        (1_400_000_000_000..4_000_000_000_000_u128, 0..=AFTER_TIME, any::<u32>()).prop_map(id)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_text_gives_back_its_id_and_sorts_as_that_does(a in ids(), b in ids()) {
            let text = |(id, suffix)| Ksuid::new(id, suffix).to_string();
            prop_assert_eq!(Ksuid::parse(&text(a)).and_then(Ksuid::id_and_suffix), Some(a));
            prop_assert_eq!(text(a).cmp(&text(b)), a.cmp(&b));
        }
    }

    #[test]
    fn it_reads_the_time_of_any_ksuid_and_refuses_other_texts() {
        let time = |text| Ksuid::parse(text).map(|ksuid| ksuid.created_at().to_string());
        assert_eq!(time("0ujtsYcgvSTl8PAuAdqWYSMnLOv").unwrap(), "2017-10-10T04:00:47.000Z");
        assert!(time("aWgEPTl1tmebfsQzFP4bxwgy80V").is_some());
        for text in ["aWgEPTl1tmebfsQzFP4bxwgy80W", "0ujtsYcgvSTl8PAuAdqWYSMnLO", "0ujtsYcgvSTl8PAuAdqWYSMnLO_"] {
            assert_eq!(time(text), None, "{text}");
        }
    }
}
