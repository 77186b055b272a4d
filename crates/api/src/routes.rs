//! A router that describes each route as it is added, from its handler's own types, so the two cannot drift apart.

use axum::{
    Extension, Router,
    handler::Handler,
    routing::{MethodFilter, on},
};
use carteiro_model::profile::Profile;
use utoipa::ToSchema;

use crate::{
    Shared,
    auth::{OperatorsOwn, WORKSPACE_HEADER},
    openapi::{Operation, Signature},
};

/// Most processes are never asked for an OpenAPI document, and its schemas take megabytes. So each waits until one is.
pub type LazyOperation = Box<dyn FnOnce() -> Operation + Send>;

#[derive(Default)]
pub struct Routes {
    pub(super) tag: &'static str,
    pub router: Router<Shared>,
    pub operations: Vec<LazyOperation>,
}

macro_rules! methods {
    ($($method:ident = $filter:ident,)+) => {
        $(pub fn $method<H, Marker, Inputs>(mut self, path: &str, handler: H, name: &str, summary: &'static str) -> Self
        where
            H: Handler<Marker, Shared> + Signature<Inputs>,
            Marker: 'static,
        {
            let (tag, own_path, name) = (self.tag, path.to_owned(), name.to_owned());
            let bare = Box::new(move || Operation::new(stringify!($method), &own_path, &name, tag, summary));
            self.operations.push(changed(bare, H::describe as fn(&mut Operation)));
            Self { router: self.router.route(path, on(MethodFilter::$filter, handler)), ..self }
        })+
    };
}

impl Routes {
    /// The reference lists the routes that are added to it under this heading.
    pub fn about(tag: &'static str) -> Self {
        Self { tag, ..Self::default() }
    }

    // `name` is what a generated client calls the operation: a verb and then a noun, as in `listEndpoints`.
    methods! {
        get = GET,
        post = POST,
        put = PUT,
        patch = PATCH,
        delete = DELETE,
    }

    /// Names the members that the last route's body must have. Its type cannot, being the same for a change.
    pub fn needs(self, members: &'static [&'static str]) -> Self {
        self.change_last(move |operation| operation.required = members)
    }

    /// Names the body of the last route, whose handler reads that for itself.
    pub fn takes<Body: ToSchema>(self) -> Self {
        self.change_last(Operation::takes::<Body> as fn(&mut Operation))
    }

    /// Leaves its routes out of the document of a profile that `suits` says cannot use them.
    pub fn only_if(self, suits: fn(&Profile) -> bool) -> Self {
        self.change_each(move |operation| operation.suits = Some(suits))
    }

    /// Has a workspace's routes serve the operator's own endpoints instead.
    pub fn of_operator(self) -> Self {
        self.layered(|router| router.route_layer(Extension(OperatorsOwn))).change_each(|operation| {
            operation.keys = &["operatorKey"];
            operation.parameters.retain(|parameter| parameter["name"] != WORKSPACE_HEADER);
        })
    }

    /// Puts `word` after the verb of each name, to tell these routes from another family of the same operations.
    pub fn qualified(self, word: &'static str) -> Self {
        self.change_each(move |Operation { name, .. }| {
            name.insert_str(name.find(char::is_uppercase).unwrap_or(name.len()), word);
        })
    }

    /// Changes how each route that it has so far is described.
    pub fn change_each(self, change: impl FnOnce(&mut Operation) + Copy + Send + 'static) -> Self {
        Self { operations: self.operations.into_iter().map(|operation| changed(operation, change)).collect(), ..self }
    }

    fn change_last(mut self, change: impl FnOnce(&mut Operation) + Send + 'static) -> Self {
        let last = self.operations.pop();
        self.operations.extend(last.map(|operation| changed(operation, change)));
        self
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.operations.extend(other.operations);
        Self { router: self.router.merge(other.router), ..self }
    }

    pub fn layered(self, add_layer: impl FnOnce(Router<Shared>) -> Router<Shared>) -> Self {
        Self { router: add_layer(self.router), ..self }
    }
}

fn changed(make: LazyOperation, change: impl FnOnce(&mut Operation) + Send + 'static) -> LazyOperation {
    Box::new(|| {
        let mut operation = make();
        change(&mut operation);
        operation
    })
}
