//! Reads a TOML file of profiles. Every mistake in it is given with its line, its key and its fix.

mod body;
mod draft;
mod events;
mod headers;
mod portal;
mod values;

use std::{fmt, sync::Arc};

use draft::Draft;
use indexmap::{IndexMap, IndexSet};
use portal::ReadFile;
use serde::Deserialize;
use serde_path_to_error::Segment;
use toml::de::{DeTable, DeValue};
pub(super) use values::as_written;

use super::{Profile, Profiles};
use crate::text::check_key;

#[derive(Debug, PartialEq)]
pub struct Mistake {
    pub line: usize,
    /// Its whole dotted path. Empty when the text is not TOML.
    pub key: String,
    pub advice: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { line, key, advice } if key.is_empty() => write!(f, "line {line}: {advice}"),
            Self { line, key, advice } => write!(f, "line {line}, `{key}`: {advice}"),
        }
    }
}

impl std::error::Error for Mistake {}

/// A mistake whose line has yet to be looked up.
struct Flaw {
    path: Vec<String>,
    /// Its place in the list that `path` names.
    item: Option<usize>,
    advice: String,
}

impl Flaw {
    fn at(key: &str, advice: impl Into<String>) -> Self {
        Self { path: vec![key.into()], item: None, advice: advice.into() }
    }

    fn within(mut self, parent: &str) -> Self {
        self.path.insert(0, parent.into());
        self
    }

    /// A key that is missing is reported on the line of its table.
    fn locate(self, text: &str, document: &DeValue<'_>) -> Mistake {
        let (mut offset, mut value) = (0, document);
        for name in &self.path {
            let Some((key, inner)) = value.as_table().and_then(|table| table.get_key_value(name.as_str())) else {
                break;
            };
            (offset, value) = (key.span().start, inner.get_ref());
        }
        let item = self.item.and_then(|item| value.get(item));
        let quoted = |name: &String| if check_key(name).is_ok() { name.clone() } else { format!("{name:?}") };
        Mistake {
            line: line_at(text, item.map_or(offset, |item| item.span().start)),
            key: self.path.iter().map(quoted).collect::<Vec<_>>().join("."),
            advice: self.advice,
        }
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    profiles: IndexMap<String, Draft>,
}

type ByName = IndexMap<String, Arc<Profile>>;

pub(super) fn read(text: &str, known: &Profiles, read_file: ReadFile<'_>) -> Result<ByName, Mistake> {
    let document = DeTable::parse(text).map_err(|error| Mistake {
        line: line_at(text, error.span().map_or(0, |span| span.start)),
        key: String::new(),
        advice: format!("this is not valid TOML: {}", error.message()),
    })?;
    let file = serde_path_to_error::deserialize(toml::de::Deserializer::from(document.clone())).map_err(unreadable);
    let profiles =
        file.and_then(|File { profiles }| resolve(&profiles, known, read_file).map_err(|flaw| flaw.within("profiles")));
    profiles.map_err(|flaw| flaw.locate(text, &DeValue::Table(document.into_inner())))
}

fn unreadable(error: serde_path_to_error::Error<toml::de::Error>) -> Flaw {
    let mut flaw = Flaw { path: Vec::new(), item: None, advice: String::new() };
    for segment in error.path() {
        match segment {
            Segment::Seq { index } => flaw.item = Some(*index),
            named => flaw.path.push(named.to_string()),
        }
    }
    flaw.advice = error.inner().message().replace("unknown field", "unknown key").replace("variant", "value");
    flaw.advice = flaw.advice.replace("expected a map", "expected a table; write {} for an empty one");
    if flaw.advice.starts_with("unknown key") && flaw.path.len() > 4 {
        flaw.advice += "; a type whose name has a dot needs quotes, as in events.\"invoice.paid\"";
    }
    flaw
}

/// Builds each profile after the one that it extends, and returns them in the file's order.
fn resolve(drafts: &IndexMap<String, Draft>, known: &Profiles, read_file: ReadFile<'_>) -> Result<ByName, Flaw> {
    let mut built = ByName::new();
    for name in drafts.keys() {
        if check_key(name).is_err() {
            return Err(Flaw::at(name, "a profile's name must be 1 to 64 letters, digits, `_` or `-`"));
        }
        if known.get(name).is_ok() && !known.may_be_replaced(name) {
            return Err(Flaw::at(name, format!("this one is built in; name yours otherwise, with extends = {name:?}")));
        }
        for name in lineage(name, drafts, known)?.into_iter().rev() {
            let draft = &drafts[name];
            let in_file = |parent| built.get(parent).filter(|_| parent != name);
            let parent = draft.parent().and_then(|parent| in_file(parent).or(known.get(parent).ok()));
            let profile = draft.build(name, parent.map(Arc::as_ref), read_file).map_err(|flaw| flaw.within(name))?;
            built.insert(name.into(), profile.into());
        }
    }
    Ok(drafts.keys().filter_map(|name| built.swap_remove_entry(name)).collect())
}

/// `name` and then its ancestors, as far as they are in the file.
fn lineage<'a>(mut name: &'a str, drafts: &'a IndexMap<String, Draft>, known: &Profiles) -> Result<Vec<&'a str>, Flaw> {
    let mut lineage = vec![name];
    // A file's own profile wins over a built-in one of the same name, which only that profile itself can still extend.
    let is_built_in =
        |parent: &str, child: &str| known.get(parent).is_ok() && (parent == child || !drafts.contains_key(parent));
    while let Some(parent) = drafts[name].parent().filter(|parent| !is_built_in(parent, name)) {
        let advice = if lineage.contains(&parent) {
            format!(
                "{} -> {parent} is a cycle; have one of them extend \"shortn\" or \"userkit\"",
                lineage.join(" -> ")
            )
        } else if !drafts.contains_key(parent) {
            let others = drafts.keys().map(String::as_str).filter(|other| *other != name);
            let choices = Vec::from_iter(known.names().chain(others).collect::<IndexSet<_>>());
            format!("there is no profile {parent:?}; choose one of: {}", choices.join(", "))
        } else {
            lineage.push(parent);
            name = parent;
            continue;
        };
        return Err(Flaw::at("extends", advice).within(name));
    }
    Ok(lineage)
}
