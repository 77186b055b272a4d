//! An accent colour, and the shades of it that keep text readable. Contrast is measured as WCAG 2 does.

use std::fmt;

/// What WCAG asks of text at level AA.
const READABLE: f64 = 4.5;

/// Red, green and blue, in sRGB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    pub const WHITE: Self = Self([255; 3]);
    pub const BLACK: Self = Self([0; 3]);

    /// Reads `#0a7d5c` or `#0a7`, with or without the `#`.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = crate::text::trim(text).trim_start_matches('#').chars();
        match digits.map(|digit| Some(digit.to_digit(16)? as u8)).collect::<Option<Vec<_>>>()?[..] {
            [red, green, blue] => Some(Self([red * 17, green * 17, blue * 17])),
            [a, b, c, d, e, f] => Some(Self([a * 16 + b, c * 16 + d, e * 16 + f])),
            _ => None,
        }
    }

    fn luminance(self) -> f64 {
        let [red, green, blue] = self.0.map(|channel| match f64::from(channel) / 255.0 {
            dark @ ..=0.04045 => dark / 12.92,
            light => ((light + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }

    /// From 1, for equal colours, to 21, for black and white.
    pub fn contrast(self, other: Self) -> f64 {
        let (one, other) = (self.luminance() + 0.05, other.luminance() + 0.05);
        one.max(other) / one.min(other)
    }

    /// This colour, moved `percent` of the way to `other`.
    pub fn mixed_with(self, other: Self, percent: u16) -> Self {
        let mix = |at: usize| (u16::from(self.0[at]) * (100 - percent) + u16::from(other.0[at]) * percent) / 100;
        Self(std::array::from_fn(|at| mix(at) as u8))
    }

    /// The colour of text that is written on this one. Any colour has enough contrast with black or with white.
    pub fn text_colour(self) -> Self {
        if self.contrast(Self::WHITE) >= READABLE { Self::WHITE } else { Self::BLACK }
    }

    /// This colour, made just dark or light enough to be read on each of `backgrounds`, which must all be light or all
    /// be dark.
    pub fn readable_on(self, backgrounds: &[Self]) -> Self {
        let extreme = backgrounds.first().map_or(self, |background| background.text_colour());
        let is_readable = |shade: &Self| backgrounds.iter().all(|background| shade.contrast(*background) >= READABLE);
        (0..100).map(|percent| self.mixed_with(extreme, percent)).find(is_readable).unwrap_or(extreme)
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn contrast_matches_known_values() {
        let on_white = |text| format!("{:.2}", Colour::parse(text).unwrap().contrast(Colour::WHITE));
        assert_eq!(["#000", " #767676 ", "FF0000", "#fff"].map(on_white), ["21.00", "4.54", "4.00", "1.00"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn text_on_any_colour_and_in_any_colour_is_readable(channels: [u8; 3]) {
            let accent = Colour(channels);
            prop_assert!(accent.text_colour().contrast(accent) >= READABLE);
            for surface in [Colour::WHITE, Colour([24, 27, 35])] {
                let backgrounds = [surface, surface.mixed_with(accent, 15)];
                let text = accent.readable_on(&backgrounds);
                prop_assert!(backgrounds.iter().all(|background| text.contrast(*background) >= READABLE));
            }
        }
    }
}
