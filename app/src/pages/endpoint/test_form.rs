use carteiro_model::profile::TEST_EVENT;
use leptos::prelude::*;

use super::context::{PageContext, use_page};
use crate::{
    components::{
        field::Select,
        form::{ChangeForm, Hidden},
    },
    i18n::t,
    server_fns::deliveries::SendTest,
    ui_state::use_action,
};

/// Sends a `webhook.test`, or the example of one of `types`.
#[component]
pub fn TestForm(types: Vec<String>) -> impl IntoView {
    let PageContext { id, can_send, .. } = use_page();
    let options: Vec<_> = types.into_iter().map(|name| (name.clone(), name)).collect();
    let choice = (can_send && !options.is_empty())
        .then(|| view! { <Select name="example" label=t!("test-type") any=TEST_EVENT.into() options chosen=None /> });
    view! {
        <ChangeForm action={use_action::<SendTest>()} class="test">
            <Hidden name="id" value=id />
            {choice}
            <button class="button" disabled=!can_send>{t!("send-test")}</button>
        </ChangeForm>
    }
    .into_any()
}
