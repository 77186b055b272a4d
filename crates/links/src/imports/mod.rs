//! An import is stored as *pages* of checked rows. One transaction turns a page into links and their events, counts it
//! and deletes it, so an import goes on after a crash from exactly where it was.
//!
//! Legacy records, which name things by title, name, key or address, are resolved to ids here and nowhere else.

mod link_rows;
mod qr_rows;
mod work;

use std::collections::HashMap;

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{ImportId, Page, PageRequest, Reason, Refusal, Scope, Timestamp, WorkspaceId, limits};
use carteiro_store::{
    Result, Table, Transaction, all,
    idempotency::{IdempotencyKey, plain_claim},
};
pub use link_rows::LinkRow;
use mongodb::Collection;
pub use qr_rows::QrCodeRow;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Links;

const IMPORTS: &str = "imports";
const PAGES: &str = "import_pages";
const LINKS_IN_A_PAGE: usize = 500;

pub(crate) fn tables() -> [Table; 2] {
    [
        Table::new(IMPORTS)
            .of_workspaces()
            .index(doc! { "workspaceId": 1, "_id": 1 })
            .index(doc! { "completedAt": 1 })
            .expiring(),
        Table::new(PAGES).of_workspaces().index(doc! { "importId": 1, "number": 1 }),
    ]
}

/// Each row is as it was read, or else why it could not be.
pub struct ImportInput<'a> {
    pub links: Vec<Result<LinkRow, Refusal>>,
    pub qr_codes: Vec<Result<QrCodeRow, Refusal>>,
    /// What they were read from, which tells a repeat from another request.
    pub text: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportList)]
#[serde(rename_all = "camelCase")]
enum List {
    Links,
    QrCodes,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
struct RowError {
    list: List,
    /// Counted from 1.
    row: u32,
    code: String,
    message: String,
    field: Option<String>,
}

impl RowError {
    fn new(list: List, row: u32, mut refusal: Refusal) -> Self {
        // An unknown field's name can be of any length, and all the errors share one document.
        refusal.field = refusal.field.map(|field| field.chars().take(64).collect());
        Self {
            list,
            row,
            code: refusal.reason.status_and_code().1.into(),
            message: refusal.to_string(),
            field: refusal.field,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ImportRecord {
    #[serde(rename = "_id")]
    id: ImportId,
    workspace_id: WorkspaceId,
    total: u32,
    imported: u32,
    failed: u32,
    #[serde(default)]
    errors: Vec<RowError>,
    completed_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Import {
    id: ImportId,
    status: String,
    total: u32,
    imported: u32,
    failed: u32,
    /// A list of imports leaves them out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    errors: Option<Vec<RowError>>,
    created_at: Timestamp,
    completed_at: Option<Timestamp>,
}

impl ImportRecord {
    fn view(self) -> Import {
        let Self { id, total, imported, failed, mut errors, completed_at, .. } = self;
        errors.sort_by_key(|error| (error.list, error.row));
        let status = completed_at.map_or("running", |_| "completed").into();
        Import { id, status, total, imported, failed, errors: Some(errors), created_at: id.created_at(), completed_at }
    }
}

/// Each row goes with its number.
#[derive(Serialize, Deserialize)]
enum Rows {
    Links(Vec<(u32, link_rows::Checked)>),
    QrCode(u32, qr_rows::Checked),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ImportPage {
    import_id: ImportId,
    workspace_id: WorkspaceId,
    number: u32,
    rows: Rows,
}

/// Keeps the rows that pass, and adds the rest to `errors`.
fn sift<Row, Checked>(
    list: List,
    rows: Vec<Result<Row, Refusal>>,
    check: impl Fn(Row) -> Result<Checked, Refusal>,
    errors: &mut Vec<RowError>,
) -> Vec<(u32, Checked)> {
    let numbered = (1..)
        .zip(rows)
        .map(|(number, row)| Ok((number, row.and_then(&check).map_err(|why| RowError::new(list, number, why))?)));
    numbered.filter_map(|row| row.map_err(|error| errors.push(error)).ok()).collect()
}

impl Links {
    fn imports(&self) -> Collection<ImportRecord> {
        self.store.collection(IMPORTS)
    }

    fn import_pages(&self) -> Collection<ImportPage> {
        self.store.collection(PAGES)
    }

    pub async fn start_import(
        &self,
        caller: &Caller,
        input: ImportInput<'_>,
        key: Option<&IdempotencyKey>,
    ) -> Result<Import> {
        caller.require(Scope::LinksWrite)?;
        let (workspace, total) = (&caller.workspace.id, input.links.len() + input.qr_codes.len());
        if total == 0 {
            return Err(Reason::Required.on("links").into());
        }
        if total > limits::IMPORT_ROWS {
            return Err(Reason::TooLarge { limit: format!("{} rows", limits::IMPORT_ROWS) }.on("links").into());
        }
        let (id, mut errors) = (self.store.clock().new_id(), Vec::new());
        let mut link_rows = HashMap::new();
        for (number, row) in (1..).zip(&input.links) {
            if let Ok(LinkRow { key: Some(key), .. }) = row {
                link_rows.entry(carteiro_model::text::trim(key).to_owned()).or_insert(number);
            }
        }
        let links = sift(List::Links, input.links, LinkRow::check, &mut errors);
        let qr_codes = sift(List::QrCodes, input.qr_codes, |row| row.check(&link_rows), &mut errors);
        // The links come first, since QR codes name them.
        let rows = links.chunks(LINKS_IN_A_PAGE).map(|page| Rows::Links(page.into()));
        let rows = rows.chain(qr_codes.into_iter().map(|(number, row)| Rows::QrCode(number, row)));
        let pages: &Vec<_> = &(0..)
            .zip(rows)
            .map(|(number, rows)| ImportPage { import_id: id, workspace_id: workspace.clone(), number, rows })
            .collect();
        let (total, failed) = (total as u32, errors.len() as u32);
        let import = &ImportRecord {
            id,
            workspace_id: workspace.clone(),
            total,
            imported: 0,
            failed,
            errors,
            completed_at: None,
        };

        let start = |mut transaction: Transaction| async move {
            self.imports().insert_one(import).session(transaction.session()).await?;
            if !pages.is_empty() {
                self.import_pages().insert_many(pages).session(transaction.session()).await?;
            }
            Ok(import.clone().view())
        };
        self.store.transact_claimed(plain_claim(key, workspace, "import", &input.text)?, start).await
    }

    pub async fn import(&self, caller: &Caller, id: ImportId) -> Result<Import> {
        caller.require(Scope::LinksRead)?;
        Ok(self.imports().find_one(caller.workspace.own(id)).await?.ok_or_else(|| Reason::not_found("import"))?.view())
    }

    pub async fn list_imports(&self, caller: &Caller, page: PageRequest<ImportId>) -> Result<Page<Import>> {
        caller.require(Scope::LinksRead)?;
        let older =
            doc! { "workspaceId": &caller.workspace.id, "_id": { "$lt": page.before.unwrap_or(ImportId::MAX) } };
        let imports = self.imports();
        let found =
            all(imports.find(older).projection(doc! { "errors": 0 }).sort(doc! { "_id": -1 }).limit(page.probe()))
                .await?;
        Ok(page.page(found, |import| import.id).map(|import| Import { errors: None, ..import.view() }))
    }
}
