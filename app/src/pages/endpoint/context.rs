use carteiro_model::{Delivery, EndpointId};
use leptos::prelude::*;

use crate::{
    address::Address,
    pages::delivery_state::is_untried,
    queries::{EndpointQuery, Panel},
};

/// What every part of an endpoint's page needs to know.
#[derive(Clone)]
pub struct PageContext {
    pub id: EndpointId,
    pub query: EndpointQuery,
    /// False for a guest who may only read, and who gets no control that changes something.
    pub may_change: bool,
    /// Whether the gates let this workspace send.
    pub is_open: bool,
    /// Whether they do, and the endpoint is enabled too.
    pub can_send: bool,
    pub is_ordered: bool,
}

pub fn use_page() -> PageContext {
    expect_context()
}

impl PageContext {
    pub fn waits_its_turn(&self, delivery: &Delivery) -> bool {
        self.is_ordered && is_untried(delivery)
    }

    pub fn with_panel(&self, panel: Panel) -> Address {
        self.query.with_panel(panel).address(self.id)
    }

    /// This page with nothing open.
    pub fn closed(&self) -> Address {
        self.query.log().address(self.id)
    }

    /// This page with no filter either.
    pub fn start(&self) -> Address {
        self.query.start().address(self.id)
    }
}
