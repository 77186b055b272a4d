//! Creating, changing and archiving one event type.

use std::collections::BTreeMap;

use axum::Extension;
use carteiro_model::{
    Locale, OnField, Reason, Refusal, Refusals,
    profile::{DescriptionsInput, Profile},
};
use carteiro_outbox::{EventTypeInput, EventTypeView, Expected, TypeName};
use leptos::prelude::*;
use serde_json::value::RawValue;

use super::{
    event_types::{badges, editor_of, list_of},
    forms::{Form, Panel, PostForm},
    paths::at,
    session::{Answer, Console},
};
use crate::{
    components::{
        field::{Choice, FieldGroup, TextArea, TextField},
        form::Hidden,
        link::LinkButton,
    },
    i18n::{own_name, t},
    json_layout::indented,
    problem::Problem,
    viewer::href,
};

/// The names of the fields for the description, in the order of [`Locale::ALL`].
const DESCRIPTIONS: [&str; 3] = ["description", "description-pt", "description-es"];

/// The form's fields, as they are shown and typed.
#[derive(Default)]
struct Draft {
    name: String,
    descriptions: [String; 3],
    example: String,
    schema: String,
    validate: bool,
    deprecated: bool,
    is_restricted: bool,
    workspaces: String,
}

impl Draft {
    fn of_stored(stored: &EventTypeView) -> Self {
        let descriptions = stored.description.parse().unwrap_or_default().0;
        let workspaces = stored.workspaces.iter().flatten().map(|id| id.as_str());
        Self {
            name: stored.name.clone(),
            descriptions: std::array::from_fn(|index| {
                descriptions.get(&Locale::ALL[index]).cloned().unwrap_or_default()
            }),
            example: indented(stored.example.get()),
            schema: stored.schema.as_ref().map(|schema| indented(schema.get())).unwrap_or_default(),
            validate: stored.validate,
            deprecated: stored.deprecated,
            is_restricted: stored.workspaces.is_some(),
            workspaces: Vec::from_iter(workspaces).join("\n"),
        }
    }

    fn of_form(form: &Form) -> Self {
        Self {
            name: form.text("name"),
            descriptions: DESCRIPTIONS.map(|field| form.text(field)),
            example: form.text("example"),
            schema: form.text("schema"),
            validate: form.get("validate").is_some(),
            deprecated: form.get("deprecated").is_some(),
            is_restricted: form.get("restricted").is_some(),
            workspaces: form.text("workspaces"),
        }
    }

    fn parse(&self, stored: Option<&EventTypeView>) -> Result<(TypeName, EventTypeInput), Problem> {
        let mut refusals = Refusals::default();
        let name = refusals.check("name", if self.name.is_empty() { Err(Reason::Required) } else { self.name.parse() });
        let example = refusals.check("example", json(&self.example, stored.map(|stored| &*stored.example))).flatten();
        let schema =
            refusals.check("schema", json(&self.schema, stored.and_then(|stored| stored.schema.as_deref()))).flatten();
        let Some(name) = name.filter(|_| refusals.0.is_empty()) else { return Err(Problem::Refused(refusals.0)) };
        let written = Locale::ALL.iter().zip(&self.descriptions).filter(|(_, text)| !text.is_empty());
        let descriptions: BTreeMap<_, _> = written.map(|(locale, text)| (locale.to_string(), text.clone())).collect();
        let workspaces = self.workspaces.split([',', ' ', '\t', '\n']).filter(|id| !id.is_empty()).map(str::to_owned);
        let input = EventTypeInput {
            description: Some(DescriptionsInput::ByLanguage(descriptions)),
            example,
            schema,
            validate: Some(self.validate),
            deprecated: Some(self.deprecated),
            workspaces: self.is_restricted.then(|| workspaces.collect()),
            ..EventTypeInput::default()
        };
        Ok((name, input))
    }
}

/// What was only laid out for the form keeps the bytes that it is `stored` with.
fn json(typed: &str, stored: Option<&RawValue>) -> Result<Option<Box<RawValue>>, Reason> {
    if let Some(stored) = stored.filter(|stored| indented(stored.get()) == typed) {
        return Ok(Some(stored.to_owned()));
    }
    let parsed = (!typed.is_empty()).then(|| serde_json::from_str(typed)).transpose();
    parsed.map_err(|error| Reason::NotJson { line: error.line(), column: error.column() })
}

/// A refusal can be about a place inside a field, as in `schema.properties.total`. The form has only the field.
fn on_form_field(refusal: &Refusal) -> Refusal {
    let Some(field) = refusal.field.as_deref().and_then(|place| place.split(['.', '[']).next()) else {
        return refusal.clone();
    };
    let is_inside = refusal.field.as_deref() != Some(field) && matches!(field, "schema" | "example");
    match refusal.reason {
        Reason::Malformed { .. } | Reason::AgainstSchema { .. } | Reason::TooLarge { .. } => {}
        _ if is_inside => {}
        _ => return refusal.reason.clone().on(field),
    }
    Reason::Malformed { detail: refusal.to_string() }.on(field)
}

impl Console {
    async fn stored_type(&self, profile: &Profile, name: Option<&str>) -> Result<Option<EventTypeView>, Problem> {
        let Some(name) = name else { return Ok(None) };
        let name = name.parse().map_err(|_| Reason::not_found("event type"))?;
        Ok(Some(self.webhooks().event_types().get(&self.operator, profile, &name).await?))
    }
}

pub async fn show(Extension(console): Extension<Console>) -> Answer {
    let profile = console.profile(console.parameter("profile"))?;
    let stored = console.stored_type(profile, console.parameter("name")).await?;
    page(&console, profile, stored.as_ref(), stored.as_ref().map(Draft::of_stored).unwrap_or_default())
}

fn page(console: &Console, profile: &Profile, stored: Option<&EventTypeView>, draft: Draft) -> Answer {
    console.page(|| {
        let (title, here) = (stored.map_or_else(|| t!("type-new-title"), |stored| stored.name.clone()), console.here().without("panel"));
        let (is_in_file, is_archived) = stored.map_or((false, false), |stored| (stored.read_only, stored.archived));
        let may_edit = console.may_change() && !is_in_file;
        let may_archive = may_edit && stored.is_some() && !is_archived;
        let identity = || {
            let updated_at = stored.and_then(|stored| stored.updated_at).map(|time| view! { <Hidden name="updatedAt" value=time /> });
            let name = stored.map(|stored| view! { <Hidden name="name" value=stored.name.clone() /> });
            view! { <Hidden name="profile" value=profile.name.clone() />{name}{updated_at} }.into_any()
        };
        let (identity, back) = (identity(), list_of(profile));
        let form = if may_archive && console.parameter("panel") == Some("archive") {
            view! {
                <Panel to=at("/console/event-types/archive") title=t!("type-archive-title", name = &title) verb=t!("type-archive") back=here.clone() danger=true>
                    {identity}
                    <p>{t!("type-archive-warning")}</p>
                </Panel>
            }
            .into_any()
        } else {
            let fields = fields(draft, stored.is_none());
            let verb = if is_archived { t!("type-restore") } else if stored.is_some() { t!("form-save") } else { t!("type-create") };
            let archive = may_archive.then(|| view! { <LinkButton to=here.with("panel", "archive") label=t!("type-archive") class="button warning last" /> });
            let actions = may_edit.then(|| view! {
                <div class="actions"><button class="button primary">{verb}</button><LinkButton to=back.clone() label=t!("cancel") />{archive}</div>
            });
            view! {
                <div class="card editor">
                    <PostForm to=at("/console/event-types/save") class="stack">
                        {identity}
                        <fieldset class="stack" disabled=!may_edit>{fields}</fieldset>
                        {actions}
                    </PostForm>
                </div>
            }
            .into_any()
        };
        let content = view! {
            <a class="back" href=href(&back)>{t!("types-of", profile = &profile.name)}</a>
            <div class="titled"><h1 tabindex="-1">{title.clone()}</h1>{stored.map(badges)}</div>
            {is_in_file.then(|| view! { <p class="banner quiet">{t!("reason-type-in-file")}</p> })}
            {form}
        };
        (title, content.into_any())
    })
}

fn fields(draft: Draft, is_new: bool) -> AnyView {
    let Draft { name, descriptions, example, schema, validate, deprecated, is_restricted, workspaces } = draft;
    let description = |((name, locale), value): ((&'static str, &Locale), String)| {
        view! { <TextArea name label=t!("field-description", language = own_name(*locale)) value placeholder="" /> }
    };
    view! {
        {is_new.then(|| view! { <TextField name="name" label=t!("field-name") value=name hint=t!("type-name-hint") required=true /> })}
        <div class="descriptions">{DESCRIPTIONS.into_iter().zip(Locale::ALL).zip(descriptions).map(description).collect_view()}</div>
        <div class="documents">
            <TextArea name="example" label=t!("field-example") value=example hint=t!("field-example-hint") placeholder=r#"{"id": "in_4711"}"# />
            <TextArea name="schema" label=t!("field-schema") value=schema hint=t!("field-schema-hint") placeholder=r#"{"type": "object"}"# />
        </div>
        <FieldGroup field="rules" label=t!("type-rules")>
            <div class="choices">
                <Choice kind="checkbox" name="validate" value="true" checked=validate label=t!("field-validate") description=t!("field-validate-hint") />
                <Choice kind="checkbox" name="deprecated" value="true" checked=deprecated label=t!("catalog-deprecated") description=t!("field-deprecated-hint") />
                <Choice kind="checkbox" name="restricted" value="true" checked=is_restricted label=t!("field-restricted") description=t!("field-restricted-hint") />
            </div>
        </FieldGroup>
        <div class="of-restricted">
            <TextArea name="workspaces" label=t!("workspaces-title") value=workspaces hint=t!("field-workspaces-hint") placeholder="" />
        </div>
    }
    .into_any()
}

pub async fn save(Extension(console): Extension<Console>, form: Form) -> Answer {
    let (profile, draft) = (console.profile(form.get("profile"))?.clone(), Draft::of_form(&form));
    let updated_at = form.get("updatedAt").map(str::parse).transpose().on("updatedAt")?;
    let name = updated_at.and(form.get("name"));
    let stored = console.stored_type(&profile, name).await?;
    let save = async {
        let ((name, input), expected) =
            (draft.parse(stored.as_ref())?, updated_at.map_or(Expected::Missing, Expected::UpdatedAt));
        Ok::<_, Problem>(
            console.webhooks().event_types().put(&console.operator, &profile, &name, input, expected).await?.1,
        )
    };
    match save.await {
        Ok(saved) => console.done(editor_of(&profile, Some(&saved.name)), "done-type-saved"),
        Err(problem) => {
            let problem = Problem::Refused(problem.refusals().iter().map(on_form_field).collect());
            // After any other refusal, the form must still be refused if the type has changed since it was opened.
            let has_been_told = problem.reason() == Some(&Reason::StaleEventType);
            let stored =
                stored.map(|stored| if has_been_told { stored } else { EventTypeView { updated_at, ..stored } });
            page(&console.showing(editor_of(&profile, name), Some(problem)), &profile, stored.as_ref(), draft)
        }
    }
}

pub async fn archive(Extension(console): Extension<Console>, form: Form) -> Answer {
    let profile = console.profile(form.get("profile"))?;
    console.webhooks().event_types().archive(&console.operator, profile, &form.hidden("name")?).await?;
    console.done(list_of(profile), "done-type-archived")
}
