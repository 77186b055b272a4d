//! Every profile that a process knows: those of the operator's file, and then the built-in ones.

use std::{
    io,
    path::Path,
    sync::{Arc, LazyLock},
};

use indexmap::IndexMap;

use super::{Mistake, Profile, file};
use crate::{Reason, WorkspaceId};

/// The profile of a workspace that is created without one, unless the operator has chosen another.
pub const DEFAULT_PROFILE: &str = "shortn";
pub const STANDARD_PROFILE: &str = "standard";

const ALWAYS_BUILT_IN: [&str; 2] = ["shortn", "userkit"];
const BUILT_IN: [&str; 4] = [
    include_str!("../../profiles/shortn.toml"),
    include_str!("../../profiles/userkit.toml"),
    include_str!("../../profiles/standard.toml"),
    include_str!("../../profiles/svix.toml"),
];

/// The profile of the operator's own endpoints. No other workspace can have it, and no file can change it.
pub fn operator_profile() -> &'static Arc<Profile> {
    static PROFILE: LazyLock<Arc<Profile>> = LazyLock::new(|| {
        let profiles = Profiles::built_in().with_file(include_str!("../../profiles/operator.toml"));
        let profile = profiles.expect("the built-in profiles are tested").by_name[0].as_ref().clone();
        Arc::new(Profile { name: WorkspaceId::OPERATOR.into(), ..profile })
    });
    &PROFILE
}

#[derive(Clone, Debug)]
pub struct Profiles {
    by_name: Arc<IndexMap<String, Arc<Profile>>>,
    /// How many of the first ones are the operator's own.
    from_file: usize,
    default: Arc<str>,
}

impl Profiles {
    pub fn built_in() -> Self {
        let none = Self { by_name: Arc::default(), from_file: 0, default: DEFAULT_PROFILE.into() };
        Self { from_file: 0, ..none.with_file(&BUILT_IN.concat()).expect("the built-in profiles are tested") }
    }

    /// The profiles of a TOML file, which may extend these, and then these. It leaves out their images.
    pub fn with_file(&self, text: &str) -> Result<Self, Mistake> {
        Ok(self.after(file::read(text, self, None)?))
    }

    /// As [`Profiles::with_file`], with each image that the file names from `read`.
    pub fn with_file_and_images(
        &self,
        text: &str,
        read: impl Fn(&Path) -> io::Result<Vec<u8>>,
    ) -> Result<Self, Mistake> {
        Ok(self.after(file::read(text, self, Some(&read))?))
    }

    fn after(&self, mut all: IndexMap<String, Arc<Profile>>) -> Self {
        let from_file = self.from_file + all.len();
        for (name, profile) in self.by_name.iter() {
            all.entry(name.clone()).or_insert(profile.clone());
        }
        Self { by_name: all.into(), from_file, default: self.default.clone() }
    }

    /// Has workspaces that are created without a profile get this one.
    pub fn with_default(self, name: &str) -> Result<Self, Reason> {
        self.get(name)?;
        Ok(Self { default: name.into(), ..self })
    }

    pub fn default_name(&self) -> &str {
        &self.default
    }

    pub fn is_built_in(&self, name: &str) -> bool {
        self.by_name.get_index_of(name).is_some_and(|index| index >= self.from_file)
    }

    /// Files could use the names of the later built-in profiles before those were built in, and theirs still win.
    pub(super) fn may_be_replaced(&self, name: &str) -> bool {
        !ALWAYS_BUILT_IN.contains(&name) && self.is_built_in(name)
    }

    /// Those of the operator's file, or the built-in ones if it has none.
    pub fn own(&self) -> impl Iterator<Item = &Profile> {
        self.iter().take(if self.from_file > 0 { self.from_file } else { BUILT_IN.len() })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Profile> {
        self.by_name.values().map(Arc::as_ref)
    }

    pub fn get(&self, name: &str) -> Result<&Arc<Profile>, Reason> {
        self.by_name.get(name).ok_or_else(|| Reason::NotOneOf { choices: self.names().collect::<Vec<_>>().join(", ") })
    }

    /// As [`Profiles::get`], for the name that a stored workspace has.
    pub fn of_workspace(&self, name: &str) -> Result<&Arc<Profile>, Reason> {
        if name == WorkspaceId::OPERATOR { Ok(operator_profile()) } else { self.get(name) }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }
}
