//! A made-up hotel. Its penthouse can be quoted and never booked, which gives a saga something to fail at.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{Json, ServerHandler, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cancellation, Cancelled, confirmation};

const HOTEL: &str = "The Paper Lantern";

pub struct Hotels;

#[derive(Deserialize, JsonSchema)]
struct Stay {
    city: String,
    /// 1 to 30.
    nights: u8,
    #[serde(default)]
    room: Room,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Room {
    #[default]
    Standard,
    Penthouse,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Booking {
    #[serde(flatten)]
    stay: Stay,
    /// What quote_room said, in US dollars.
    total_usd: f64,
    /// Your own name for the booking, by which it can be cancelled.
    reference: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Offer {
    hotel: &'static str,
    city: String,
    total_usd: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    confirmation: Option<String>,
}

impl Stay {
    fn offer(self) -> Result<Offer, String> {
        if !(1..=30).contains(&self.nights) {
            return Err("a stay is 1 to 30 nights".to_owned());
        }
        let nightly_usd = if self.room == Room::Penthouse { 150 } else { 60 };
        Ok(Offer { hotel: HOTEL, city: self.city, total_usd: nightly_usd * u32::from(self.nights), confirmation: None })
    }
}

#[tool_router]
impl Hotels {
    #[tool(description = "Find the price of a stay.", annotations(read_only_hint = true))]
    fn quote_room(&self, Parameters(stay): Parameters<Stay>) -> Result<Json<Offer>, String> {
        stay.offer().map(Json)
    }

    #[tool(description = "Book a stay and pay for it.")]
    fn book_room(&self, Parameters(booking): Parameters<Booking>) -> Result<Json<Offer>, String> {
        if booking.stay.room == Room::Penthouse {
            return Err("the penthouse has just been taken; nothing was booked".to_owned());
        }
        let offer = booking.stay.offer()?;
        if booking.total_usd != f64::from(offer.total_usd) {
            return Err(format!("the stay costs ${}, not ${}; nothing was booked", offer.total_usd, booking.total_usd));
        }
        Ok(Json(Offer { confirmation: Some(confirmation(booking.reference.as_deref())), ..offer }))
    }

    #[tool(description = "Cancel a stay, with a full refund.")]
    fn cancel_room(&self, Parameters(cancellation): Parameters<Cancellation>) -> Json<Cancelled> {
        cancellation.confirm()
    }
}

#[tool_handler(name = "hotels")]
impl ServerHandler for Hotels {}
