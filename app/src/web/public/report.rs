//! The form with which a visitor reports a link. It needs no script.

use axum::{http::StatusCode, response::Response};
use carteiro_model::{Reason, Refusal, limits};
use leptos::prelude::*;

use super::VisitorPages;
use crate::i18n::{language, t};

#[derive(Default)]
pub struct ReportForm {
    /// The link's address and the reason, as they were typed.
    pub link: String,
    pub reason: String,
    /// The label and the address of each link of the bio page that the visitor came from.
    pub choices: Vec<(String, String)>,
    /// Why it was not accepted, if it has been sent.
    pub refusal: Option<Refusal>,
}

/// What a refusal is about, and so where it is shown.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Link,
    Reason,
    Form,
}

fn explain(Refusal { reason, field }: &Refusal) -> (Part, String) {
    match (field.as_deref(), reason) {
        (Some("reason"), _) => (Part::Reason, language().reason(reason)),
        (Some(_), _) => (Part::Link, language().reason(reason)),
        (_, Reason::NotFound { .. }) => (Part::Link, t!("report-unknown")),
        (_, Reason::RateLimited) => (Part::Form, t!("report-limited")),
        (_, Reason::TooLarge { .. }) => {
            (Part::Reason, language().reason(&Reason::TooLong { max: limits::REPORT_LENGTH }))
        }
        _ => (Part::Form, t!("report-failed")),
    }
}

impl VisitorPages {
    pub fn report_form(
        &self,
        status: StatusCode,
        ReportForm { link, reason, choices, refusal }: ReportForm,
    ) -> Response {
        self.page(status, || {
            let refused = refusal.as_ref().map(explain);
            let about = |part| refused.clone().filter(|(refused, _)| *refused == part).map(|(_, sentence)| sentence);
            let alert = |part| about(part).map(|sentence| view! { <p id="refusal" role="alert">{sentence}</p> });
            let marks = |part| {
                let is_refused = about(part).is_some();
                let (invalid, described) = (is_refused.then_some("true"), is_refused.then_some("refusal"));
                view! { <{..} aria-invalid=invalid aria-describedby=described autofocus=is_refused /> }
            };
            // Leptos does not escape the children of a textarea.
            let escaped_reason = (!reason.is_empty()).then(|| reason.to_html());
            let form = view! {
                <p>{t!("report-lead")}</p>
                <form method="post">
                    <label for="link">{t!("report-link")}</label>
                    {link_field(link, choices).add_any_attr(marks(Part::Link))}
                    {alert(Part::Link)}
                    <label for="reason">{t!("report-reason")}</label>
                    <textarea
                        id="reason"
                        name="reason"
                        rows="5"
                        maxlength=limits::REPORT_LENGTH
                        required
                        {..marks(Part::Reason)}
                        inner_html=escaped_reason
                    ></textarea>
                    {alert(Part::Reason)}
                    {alert(Part::Form)}
                    <button>{t!("report-send")}</button>
                </form>
            };
            (t!("report-title"), form.into_any())
        })
    }

    pub fn report_sent(&self) -> Response {
        self.page(StatusCode::OK, || (t!("report-sent-title"), view! { <p>{t!("report-sent")}</p> }.into_any()))
    }
}

/// A list of the bio page's links, unless there are none or the `typed` one has left the page since it was chosen.
fn link_field(typed: String, choices: Vec<(String, String)>) -> AnyView {
    if !choices.iter().any(|(_, url)| typed.is_empty() || *url == typed) {
        return view! {
            <input id="link" name="link" value=typed inputmode="url" autocapitalize="none" required />
        }
        .into_any();
    }
    let none = (choices.len() > 1).then(|| view! { <option value="">{t!("report-choose")}</option> });
    let option = |(label, url): (String, String)| {
        let is_chosen = url == typed;
        view! { <option value=url selected=is_chosen>{label}</option> }
    };
    view! { <select id="link" name="link" required>{none}{choices.into_iter().map(option).collect_view()}</select> }
        .into_any()
}
