//! A channel is a name that a publisher gives an event, and that an endpoint can ask for.

use crate::{Reason, limits, text};

/// The names without the spaces around them, sorted, and each once. Letter case counts.
pub fn check(names: &[String]) -> Result<Vec<String>, Reason> {
    if names.len() > limits::CHANNELS {
        return Err(Reason::TooMany { max: limits::CHANNELS });
    }
    let check = |name: &String| match text::required(Some(name), limits::CHANNEL_LENGTH) {
        Ok(name) if !name.contains(is_separator) => Ok(name.to_owned()),
        _ => Err(Reason::BadChannel { name: name.chars().take(limits::CHANNEL_LENGTH).collect() }),
    };
    let mut names = names.iter().map(check).collect::<Result<Vec<_>, _>>()?;
    names.sort();
    names.dedup();
    Ok(names)
}

/// Reads a list that someone has typed on one line.
pub fn split(typed: &str) -> Vec<String> {
    typed.split(is_separator).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

fn is_separator(letter: char) -> bool {
    letter == ',' || letter.is_whitespace()
}
