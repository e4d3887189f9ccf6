//! YAML as people write it, in mandate templates, sagas, suites and skills.

use std::borrow::Cow;

use protocol::Problem;
use serde::de::{DeserializeOwned, DeserializeSeed, Error};
use serde::{Deserialize, Deserializer};
use serde_saphyr::{Localizer, Location, MessageFormatter, UserMessageFormatter};

/// Said of a limit with nothing after its colon, which would otherwise mean that there is no limit.
pub const BLANK: &str = "this is blank; give it a value, or remove it";

/// `most_nodes` counts an alias as all that it stands for.
pub fn parse<T: DeserializeOwned>(text: &str, most_nodes: usize) -> Result<T, Problem> {
    serde_saphyr::from_str_with_options(text, options(most_nodes)).map_err(|error| problem(text, &error))
}

pub fn parse_with<T>(
    text: &str,
    most_nodes: usize,
    seed: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, Problem> {
    serde_saphyr::with_deserializer_from_str_with_options(text, options(most_nodes), |yaml| seed.deserialize(yaml))
        .map_err(|error| problem(text, &error))
}

/// For `deserialize_with`, on a field that may be left out but not left blank.
pub fn not_blank<'de, D: Deserializer<'de>, T: Deserialize<'de>>(field: D) -> Result<Option<T>, D::Error> {
    Option::deserialize(field)?.map(Some).ok_or_else(|| D::Error::custom(BLANK))
}

fn options(most_nodes: usize) -> serde_saphyr::Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: most_nodes,
            max_events: 2 * most_nodes,
            max_depth: 48,
            max_total_scalar_bytes: 16 << 20,
        },
        // Otherwise `country: NO` would be false, and `zip: 02134` would be 2134.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
    }
}

struct WithoutLocation;

impl Localizer for WithoutLocation {
    fn attach_location<'a>(&self, message: Cow<'a, str>, _: Location) -> Cow<'a, str> {
        message
    }
}

fn problem(text: &str, error: &serde_saphyr::Error) -> Problem {
    let (line, column) = error.location().map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
    let formatter = UserMessageFormatter.with_localizer(&WithoutLocation);
    let mut message = formatter.format_message(error.without_snippet()).replace('`', "\"");
    let written = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    if written.starts_with("```") {
        message = "this is a Markdown fence; remove it, and the one that closes it".to_owned();
    } else if written.contains(": {{") {
        message += "; text that starts with {{ needs quotes around it";
    } else if let Some(at) = text.lines().position(|line| line.contains(":\u{a0}")) {
        message += &format!("; line {} has a no-break space after a colon, where a plain one belongs", at + 1);
    }
    Problem { field: String::new(), line: line.max(1), column: column.max(1), message, warning: false }
}
