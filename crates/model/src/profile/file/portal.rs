//! A profile's `portal` table as a file has it.

use std::{io, path::Path};

use serde::Deserialize;
use url::Url;

use super::Flaw;
use crate::{
    profile::{Brand, Colour, Image, PortalSettings},
    text,
};

const LARGEST_IMAGE: usize = 512 * 1024;
const IMAGE_TYPES: [(&str, &str); 7] = [
    ("svg", "image/svg+xml"),
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("ico", "image/x-icon"),
];

/// Reads a file that the profile file names. With `None`, its images are left out.
pub(crate) type ReadFile<'a> = Option<&'a dyn Fn(&Path) -> io::Result<Vec<u8>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, such as [profiles.acme.portal]")]
pub(super) struct PortalDraft {
    name: Option<String>,
    logo: Option<String>,
    icon: Option<String>,
    accent: Option<Accent>,
    embed_origins: Option<Vec<Origin>>,
    members: Option<bool>,
    api_keys: Option<bool>,
    mail_sign_in: Option<bool>,
    public_catalog: Option<bool>,
}

impl PortalDraft {
    /// Each key that is left out keeps what is `inherited`.
    pub fn build(&self, profile: &str, inherited: PortalSettings, read: ReadFile<'_>) -> Result<PortalSettings, Flaw> {
        let image = |key: &str, file: &Option<String>| {
            let load = |(file, read): (&String, _)| load_image(format!("/assets/brand/{profile}/{key}"), file, read);
            file.as_ref().zip(read).map(load).transpose().map_err(|advice| Flaw::at(key, advice))
        };
        let name = self.name.as_deref().map(|name| text::name(Some(name))).transpose();
        let name = name.map_err(|_| Flaw::at("name", "write one line of 1 to 200 characters, such as \"Acme\""))?;
        let origins = self.embed_origins.as_ref().map(|origins| origins.iter().map(|it| it.0.clone()).collect());
        Ok(PortalSettings {
            brand: Brand {
                name: name.or(inherited.brand.name),
                logo: image("logo", &self.logo)?.or(inherited.brand.logo),
                icon: image("icon", &self.icon)?.or(inherited.brand.icon),
                accent: self.accent.as_ref().map(|accent| accent.0).or(inherited.brand.accent),
            },
            embed_origins: origins.unwrap_or(inherited.embed_origins),
            members: self.members.unwrap_or(inherited.members),
            api_keys: self.api_keys.unwrap_or(inherited.api_keys),
            mail_sign_in: self.mail_sign_in.unwrap_or(inherited.mail_sign_in),
            public_catalog: self.public_catalog.unwrap_or(inherited.public_catalog),
        })
    }
}

fn load_image(path: String, file: &str, read: &dyn Fn(&Path) -> io::Result<Vec<u8>>) -> Result<Image, String> {
    let file = Path::new(text::trim(file));
    let known =
        IMAGE_TYPES.iter().find(|(ending, _)| file.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending)));
    let Some(&(_, content_type)) = known else {
        let endings = IMAGE_TYPES.map(|(ending, _)| ending).join(", ");
        return Err(format!("{file:?} is not an image; name a file that ends in one of: {endings}"));
    };
    match read(file) {
        Ok(bytes) if (1..=LARGEST_IMAGE).contains(&bytes.len()) => {
            Ok(Image { path, content_type, bytes: bytes.into() })
        }
        Ok(bytes) => Err(format!("{file:?} has {} bytes; use an image of up to 512 KiB", bytes.len())),
        Err(error) => {
            Err(format!("{file:?} could not be read ({error}); name a file by its path from this file's folder"))
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Accent(Colour);

impl TryFrom<String> for Accent {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Colour::parse(&text)
            .map(Self)
            .ok_or_else(|| format!(r##"{text:?} is not a colour; write one such as "#0a7d5c""##))
    }
}

/// It goes into a Content Security Policy as it is, so its host can have no other characters than a name's.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Origin(String);

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_name = |host: &str| {
            let host = host.strip_prefix("*.").unwrap_or(host);
            host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
        };
        let origin_of = |url: Url| {
            let origin = url.origin().ascii_serialization();
            let is_bare = url.as_str().strip_suffix('/') == Some(&origin);
            (is_bare && matches!(url.scheme(), "http" | "https") && url.host_str().is_some_and(is_name))
                .then_some(origin)
        };
        let fix =
            r#"write a scheme and a host with no path, such as "https://app.example.com" or "https://*.example.com""#;
        let origin = Url::parse(text::trim(&text)).ok().and_then(origin_of);
        origin.map(Self).ok_or_else(|| format!("{text:?} is not an origin; {fix}"))
    }
}
