//! Made-up weather: always the same for one city.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{Json, ServerHandler, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const WEATHER: [(&str, u8); 4] = [("showery", 17), ("sunny", 26), ("windy", 19), ("overcast", 21)];

pub struct Forecasts;

#[derive(Deserialize, JsonSchema)]
struct Place {
    city: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Forecast {
    city: String,
    outlook: &'static str,
    high_celsius: u8,
}

#[tool_router]
impl Forecasts {
    #[tool(description = "The week's weather in a city.", annotations(read_only_hint = true))]
    fn get_forecast(&self, Parameters(Place { city }): Parameters<Place>) -> Json<Forecast> {
        let (outlook, high_celsius) = WEATHER[city.len() % WEATHER.len()];
        Json(Forecast { city, outlook, high_celsius })
    }
}

#[tool_handler(name = "forecasts")]
impl ServerHandler for Forecasts {}
