use std::sync::Arc;

use carteiro_model::Locale;
use leptos::prelude::expect_context;
use serde::{Deserialize, Serialize};

use crate::{
    address::{ACCOUNT, Address, Section},
    i18n::t,
};

/// Who a page was rendered for, and how they reach it. It only shapes the page: the server checks each request anew.
#[derive(Clone, Serialize, Deserialize)]
pub struct Viewer {
    /// A member's address, or a guest's name.
    pub name: String,
    pub workspace_name: String,
    /// The `AccountTag` of their session. It is empty in the console.
    pub account: String,
    /// Those that they may open.
    pub sections: Vec<Section>,
    /// False for a guest who may only read.
    pub may_change: bool,
    pub locale: Locale,
    pub return_url: Option<String>,
    /// Whether that leads to the console.
    pub is_from_console: bool,
    /// The path of `CARTEIRO_PUBLIC_URL`.
    pub prefix: String,
    pub is_framed: bool,
    pub brand: BrandView,
}

impl Viewer {
    pub fn href(&self, address: &Address) -> String {
        match self.account.is_empty() {
            true => format!("{}{address}", self.prefix),
            false => format!("{}{}", self.prefix, address.clone().with(ACCOUNT, &self.account)),
        }
    }
}

pub fn use_viewer() -> Arc<Viewer> {
    expect_context()
}

/// What a link to `address` must say.
pub fn href(address: &Address) -> String {
    use_viewer().href(address)
}

/// The adopter's name, and the URLs of their images.
#[derive(Clone, Serialize, Deserialize)]
pub struct BrandView {
    pub name: Option<String>,
    pub logo: Option<String>,
    pub icon: Option<String>,
}

impl BrandView {
    pub fn document_title(&self, page: String) -> String {
        t!("page-title", page = page, site = self.name.clone().unwrap_or_else(|| t!("settings")))
    }
}
