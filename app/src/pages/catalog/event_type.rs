//! One type of the catalog: its fields, an example and its schema.

use leptos::prelude::*;

use crate::{
    components::{
        code::CodeBlock,
        listing::{Badge, Cell, Names, Table},
    },
    i18n::t,
    json_layout::indented,
    page_data::{EventChoice, FieldRow, TypeDetail},
};

/// Without its `detail`, it is a link to the same page with that.
pub fn event_type(event: EventChoice, detail: Option<TypeDetail>, is_open: bool, link: String) -> AnyView {
    let EventChoice { name, description, batched, is_live_only, only_at_creation, deprecated } = event;
    let heading = view! {
        <code>{name.clone()}</code>
        {badges([(deprecated, "catalog-deprecated"), (batched, "catalog-batched"), (is_live_only, "catalog-live-only"), (only_at_creation, "catalog-at-creation")])}
        <span class="aside">{description}</span>
    };
    let Some(TypeDetail { example, schema, fields, lists_every_field }) = detail else {
        return view! { <div class="event"><a href=format!("{link}#opened") data-noscroll>{heading}</a></div> }
            .into_any();
    };
    let table = (!fields.is_empty()).then(|| {
        let columns = vec![t!("schema-field"), t!("schema-type"), t!("schema-description")];
        view! { <Table class="fields" label=t!("schema-fields", name = &name) columns rows=fields.into_iter().map(field).collect() /> }
    });
    let schema = schema.map(|schema| {
        view! {
            <details class="advanced">
                <summary>{if lists_every_field { t!("schema-show") } else { t!("schema-show-rest") }}</summary>
                <CodeBlock id=format!("schema-{name}") caption=t!("schema-of", name = &name) shown=indented(&schema) exact=schema />
            </details>
        }
    });
    view! {
        <details class="event" open=is_open>
            <summary id=is_open.then_some("opened")>{heading}</summary>
            {table}
            <CodeBlock id=format!("example-{name}") caption=t!("catalog-example", name = &name) shown=indented(&example) exact=example />
            {schema}
        </details>
    }
    .into_any()
}

/// Each that holds, by its message's id.
fn badges<const COUNT: usize>(all: [(bool, &str); COUNT]) -> Vec<AnyView> {
    let badge = |(_, message): (bool, &str)| view! { <Badge tone="quiet" label=t!(message) /> }.into_any();
    all.into_iter().filter(|(holds, _)| *holds).map(badge).collect()
}

fn field(FieldRow { path, types, is_required, is_deprecated, description, values }: FieldRow) -> AnyView {
    view! {
        <tr>
            <th scope="row"><code>{path}</code>{badges([(is_required, "catalog-required"), (is_deprecated, "catalog-deprecated")])}</th>
            <Cell column=t!("schema-type") class="types">{types}</Cell>
            <Cell column=t!("schema-description") class="meaning">{description}<Names names=values /></Cell>
        </tr>
    }
    .into_any()
}
