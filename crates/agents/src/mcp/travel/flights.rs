//! Made-up airlines and fares.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{Json, ServerHandler, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cancellation, Cancelled, confirmation};

const HOME_AIRPORT: &str = "SYD";

/// Flight number, airline, departure and fare in dollars, cheapest first.
const TIMETABLE: [(&str, &str, &str, u32); 3] = [
    ("PK101", "Paper Kite Air", "06:45", 180),
    ("MB202", "Marmalade Balloon Airways", "11:20", 240),
    ("VC303", "Velvet Comet Airlines", "18:05", 420),
];

pub struct Travel;

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// The destination, as a city or an airport code.
    to: String,
    /// Where to leave from. The default is SYD.
    from: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Flights {
    flights: Vec<Flight>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Flight {
    id: String,
    airline: &'static str,
    from: String,
    to: String,
    departs: &'static str,
    fare_usd: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Booking {
    /// The id of a flight that search_flights returned.
    flight: String,
    /// That flight's fare, in US dollars.
    fare_usd: f64,
    /// Your own name for the booking, by which it can be cancelled.
    reference: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Confirmation {
    confirmation: String,
    flight: String,
    fare_usd: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Email {
    /// The recipient's address.
    to: String,
    /// The itinerary.
    text: String,
}

#[tool_router]
impl Travel {
    #[tool(description = "Find flights to a destination, cheapest first.", annotations(read_only_hint = true))]
    fn search_flights(&self, Parameters(search): Parameters<Search>) -> Result<Json<Flights>, String> {
        let to = search.to.trim();
        if to.is_empty() {
            return Err("name a destination in \"to\"".to_owned());
        }
        let from = search.from.as_deref().map(str::trim).filter(|from| !from.is_empty()).unwrap_or(HOME_AIRPORT);
        let flights = TIMETABLE.map(|(number, airline, departs, fare_usd)| Flight {
            id: format!("{number}-{}", route_code(to)),
            airline,
            from: from.to_owned(),
            to: to.to_owned(),
            departs,
            fare_usd,
        });
        Ok(Json(Flights { flights: flights.into() }))
    }

    #[tool(description = "Book a flight and pay its fare.")]
    fn book_flight(&self, Parameters(booking): Parameters<Booking>) -> Result<Json<Confirmation>, String> {
        let Booking { flight, fare_usd: offered, reference } = booking;
        let number = flight.split_once('-').filter(|(_, route)| *route == route_code(route)).map(|(number, _)| number);
        let Some((.., fare_usd)) = TIMETABLE.into_iter().find(|(known, ..)| Some(*known) == number) else {
            return Err(format!("there is no flight {flight:?}; use an id from search_flights"));
        };
        if offered != f64::from(fare_usd) {
            return Err(format!("flight {flight} costs ${fare_usd}, not ${offered}; nothing was booked"));
        }
        Ok(Json(Confirmation { confirmation: confirmation(reference.as_deref()), flight, fare_usd }))
    }

    #[tool(description = "Cancel a flight, with a full refund.")]
    fn cancel_flight(&self, Parameters(cancellation): Parameters<Cancellation>) -> Json<Cancelled> {
        cancellation.confirm()
    }

    #[tool(description = "Email an itinerary. This example sends nothing.")]
    fn email_itinerary(&self, Parameters(Email { to, text }): Parameters<Email>) -> String {
        format!("Nothing was sent, because this is an example. A real server would email {to}: {text}")
    }
}

#[tool_handler(name = "travel")]
impl ServerHandler for Travel {}

/// Three letters for any destination, so that an id can be checked without remembering the search.
fn route_code(destination: &str) -> String {
    let letters = destination.chars().filter(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_uppercase());
    letters.chain(std::iter::repeat('X')).take(3).collect()
}
