//! Turns a profile's brand into what pages need: its images, and the shades of its accent colour.

use std::collections::BTreeMap;

use axum::{
    Router,
    body::Bytes,
    http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    routing::get,
};
use carteiro_model::profile::{Brand, Colour, Image, Profiles};

use crate::viewer::BrandView;

/// `--surface`, `--page` and `--sunken` of `style/base.css`, in the light scheme and in the dark one.
const BACKGROUNDS: [[Colour; 3]; 2] = [
    [Colour::WHITE, Colour([0xf6, 0xf7, 0xf9]), Colour([0xf6, 0xf7, 0xf9])],
    [Colour([0x18, 0x1b, 0x23]), Colour([0x0f, 0x11, 0x17]), Colour([0x12, 0x15, 0x1c])],
];

pub fn view(brand: &Brand, prefix: &str) -> BrandView {
    let url = |image: &Option<Image>| image.as_ref().map(|image| format!("{prefix}{}", image.path));
    BrandView { name: brand.name.clone(), logo: url(&brand.logo), icon: url(&brand.icon) }
}

/// Buttons have the colour itself. Links have the nearest shade of it that can be read.
pub fn accent_style(accent: Colour) -> String {
    let [(light_text, light_wash), (dark_text, dark_wash)] = BACKGROUNDS.map(|[surface, page, sunken]| {
        let wash = surface.mixed_with(accent, 14);
        (accent.readable_on(&[surface, page, sunken, wash]), wash)
    });
    format!(
        ":root{{--accent:light-dark({light_text},{dark_text});--accent-wash:light-dark({light_wash},{dark_wash});\
         --accent-fill:{accent};--on-accent:{}}}",
        accent.text_colour()
    )
}

/// Mail shows these too, so they need no session.
pub fn image_routes(profiles: &Profiles) -> Router {
    let images = profiles.iter().flat_map(|profile| [&profile.portal.brand.logo, &profile.portal.brand.icon]).flatten();
    // A profile has the images of the one that it extends.
    let images: BTreeMap<_, _> = images.map(|image| (&image.path, image)).collect();
    images.into_iter().fold(Router::new(), |routes, (path, image)| {
        let headers = [
            (CONTENT_TYPE, image.content_type),
            (CACHE_CONTROL, "public, max-age=300"),
            // An SVG that is opened by itself could otherwise run a script at our origin.
            (CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        let bytes = Bytes::from_owner(image.bytes.clone());
        routes.route(path, get(async || (headers, bytes)))
    })
}
