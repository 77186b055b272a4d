//! The two forms that erase.

use leptos::prelude::*;

use crate::{
    address::Address,
    components::{
        field::{Choice, FieldGroup, TextField},
        form::{FormPanel, Hidden},
    },
    i18n::t,
    server_fns::events::EraseEvents,
    ui_state::{refused_input, use_action},
};

#[component]
pub fn EraseSubjectForm(subject: Option<String>, has_batches: bool, back: Address) -> impl IntoView {
    let value = refused_input::<EraseEvents>().map_or(subject, |refused| refused.subject).unwrap_or_default();
    view! {
        <FormPanel action={use_action::<EraseEvents>()} title=t!("erase-subject-title") verb=t!("erase-confirm") back danger=true>
            <TextField name="subject" label=t!("column-subject") value hint=t!("erase-subject-hint") required=true />
            <Warning has_batches />
        </FormPanel>
    }
    .into_any()
}

#[component]
pub fn EraseEventForm(id: String, subject: Option<String>, has_batches: bool, back: Address) -> impl IntoView {
    let target = match subject {
        None => view! { <Hidden name="event" value=id /> }.into_any(),
        Some(subject) => {
            let all = t!("erase-all-about", subject = &subject);
            view! {
                <Hidden name="subject" value=subject />
                <FieldGroup field="eventId" label=t!("erase-what")>
                    <Choice kind="radio" name="event" value=id checked=true label=t!("erase-only-this") />
                    <Choice kind="radio" name="event" value="" checked=false label=all />
                </FieldGroup>
            }
            .into_any()
        }
    };
    view! {
        <FormPanel action={use_action::<EraseEvents>()} title=t!("erase-event-title") verb=t!("erase-confirm") back danger=true>
            {target}
            <Warning has_batches />
        </FormPanel>
    }
    .into_any()
}

#[component]
fn Warning(has_batches: bool) -> impl IntoView {
    view! { <p>{t!("erase-warning")}" "{has_batches.then(|| t!("erase-batch"))}</p> }
}
