use leptos::prelude::*;

use crate::viewer::BrandView;

/// The adopter's logo, or else their icon and their name. It is nothing if they have none of these.
#[component]
pub fn BrandMark(brand: BrandView) -> impl IntoView {
    let mark = match brand {
        BrandView { logo: Some(logo), name, .. } => {
            view! { <img class="logo" src=logo alt=name.unwrap_or_default() /> }.into_any()
        }
        BrandView { name: None, icon: None, .. } => return ().into_any(),
        BrandView { name, icon, .. } => view! {
            {icon.map(|icon| view! { <img src=icon alt="" /> })}
            <strong>{name}</strong>
        }
        .into_any(),
    };
    view! { <p class="brand">{mark}</p> }.into_any()
}
