//! How Settings looks, and what it offers, to the workspaces of one profile.

use std::sync::Arc;

use super::Colour;

#[derive(Clone, Debug, PartialEq)]
pub struct PortalSettings {
    pub brand: Brand,
    /// The origins that may show Settings in a frame.
    pub embed_origins: Vec<String>,
    pub members: bool,
    pub api_keys: bool,
    pub mail_sign_in: bool,
    /// Whether anyone may read `/catalog/{profile}`.
    pub public_catalog: bool,
}

impl Default for PortalSettings {
    fn default() -> Self {
        Self {
            brand: Brand::default(),
            embed_origins: Vec::new(),
            members: true,
            api_keys: true,
            mail_sign_in: true,
            public_catalog: false,
        }
    }
}

/// Whatever is `None` is Carteiro's own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Brand {
    pub name: Option<String>,
    pub logo: Option<Image>,
    pub icon: Option<Image>,
    pub accent: Option<Colour>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Where the server offers it, as in `/assets/brand/acme/logo`.
    pub path: String,
    pub content_type: &'static str,
    pub bytes: Arc<[u8]>,
}
