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

#[derive(Default)]
pub struct Routes {
    pub(super) tag: &'static str,
    pub router: Router<Shared>,
    pub operations: Vec<Operation>,
}

macro_rules! methods {
    ($($method:ident = $filter:ident,)+) => {
        $(pub fn $method<H, Marker, Inputs>(mut self, path: &str, handler: H, name: &str, summary: &'static str) -> Self
        where
            H: Handler<Marker, Shared> + Signature<Inputs>,
            Marker: 'static,
        {
            let mut operation = Operation::new(stringify!($method), path, name, self.tag, summary);
            H::describe(&mut operation);
            self.operations.push(operation);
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
    pub fn needs(mut self, members: &'static [&'static str]) -> Self {
        self.operations.last_mut().into_iter().for_each(|operation| operation.required = members);
        self
    }

    /// Names the body of the last route, whose handler reads that for itself.
    pub fn takes<Body: ToSchema>(mut self) -> Self {
        self.operations.last_mut().into_iter().for_each(Operation::takes::<Body>);
        self
    }

    /// Leaves its routes out of the document of a profile that `suits` says cannot use them.
    pub fn only_if(mut self, suits: fn(&Profile) -> bool) -> Self {
        self.operations.iter_mut().for_each(|operation| operation.suits = Some(suits));
        self
    }

    /// Has a workspace's routes serve the operator's own endpoints instead.
    pub fn of_operator(mut self) -> Self {
        for operation in &mut self.operations {
            operation.keys = &["operatorKey"];
            operation.parameters.retain(|parameter| parameter["name"] != WORKSPACE_HEADER);
        }
        self.layered(|router| router.route_layer(Extension(OperatorsOwn)))
    }

    /// Puts `word` after the verb of each name, to tell these routes from another family of the same operations.
    pub fn qualified(mut self, word: &str) -> Self {
        for Operation { name, .. } in &mut self.operations {
            name.insert_str(name.find(char::is_uppercase).unwrap_or(name.len()), word);
        }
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
