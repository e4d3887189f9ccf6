//! A calendar that keeps nothing.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{Json, ServerHandler, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cancellation, Cancelled, confirmation};

pub struct Calendar;

#[derive(Deserialize, JsonSchema)]
struct NewEvent {
    title: String,
    /// Your own name for the event, by which it can be removed.
    reference: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Event {
    title: String,
    confirmation: String,
}

#[tool_router]
impl Calendar {
    #[tool(description = "Add an event to the traveller's calendar. This example keeps nothing.")]
    fn add_event(&self, Parameters(NewEvent { title, reference }): Parameters<NewEvent>) -> Json<Event> {
        Json(Event { title, confirmation: confirmation(reference.as_deref()) })
    }

    #[tool(description = "Remove an event from the traveller's calendar.")]
    fn remove_event(&self, Parameters(cancellation): Parameters<Cancellation>) -> Json<Cancelled> {
        cancellation.confirm()
    }
}

#[tool_handler(name = "calendar")]
impl ServerHandler for Calendar {}
