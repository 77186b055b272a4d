use leptos::prelude::*;

/// The top of a page. Its children are the page's main actions.
#[component]
pub fn Heading(title: String, lead: String, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <div class="heading">
            <div>
                <h1 tabindex="-1">{title}</h1>
                <p class="lead">{lead}</p>
            </div>
            {children.map(|actions| view! { <div class="actions">{actions()}</div> })}
        </div>
    }
    .into_any()
}

/// A page that only says something. Its children are the ways on from there.
#[component]
pub fn Message(title: String, text: String, children: Children) -> impl IntoView {
    view! {
        <section class="card message">
            <h1 tabindex="-1">{title}</h1>
            <p>{text}</p>
            {children()}
        </section>
    }
    .into_any()
}
