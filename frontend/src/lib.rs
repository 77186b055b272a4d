//! Takes over the page that the server rendered. The server's build script compiles this and embeds it.
#![cfg(target_arch = "wasm32")]

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(start)]
fn hydrate() {
    console_error_panic_hook::set_once();
    leptos::mount::hydrate_body(carteiro_app::App);
}
