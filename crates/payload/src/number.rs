use std::cmp::Ordering;

/// A JSON number of any length, as `0.digits` times ten to the power of `exponent`. Equal numbers have equal fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Number {
    /// -1, 0 or 1.
    sign: i8,
    exponent: i128,
    /// With no zero at either end.
    digits: Box<str>,
}

impl Number {
    /// An exponent that does not fit becomes the largest that does. That is still beyond any number of a filter.
    pub fn parse(text: &str) -> Self {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let significant = all.trim_start_matches('0');
        if significant.is_empty() {
            return Self::default();
        }
        let exponent = exponent.parse().unwrap_or(if exponent.starts_with('-') { i128::MIN } else { i128::MAX });
        let shift = significant.len() as i128 - fraction.len() as i128;
        Self { sign, exponent: exponent.saturating_add(shift), digits: significant.trim_end_matches('0').into() }
    }

    /// Whether it compares exactly with every other number, even one whose exponent did not fit.
    pub fn is_exact(&self) -> bool {
        i64::try_from(self.exponent).is_ok()
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { size.reverse() } else { size })
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
