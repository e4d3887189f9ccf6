//! How an error in a YAML file is put to whoever wrote it.

use std::borrow::Cow;

use protocol::Problem;
use serde_saphyr::{Localizer, Location, MessageFormatter, UserMessageFormatter};

/// `error` is what reading `text` gave.
pub fn problem(text: &str, error: &serde_saphyr::Error) -> Problem {
    let (line, column) = error.location().map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
    let formatter = UserMessageFormatter.with_localizer(&WithoutLocation);
    let mut message = formatter.format_message(error.without_snippet()).replace('`', "\"");
    if text.lines().nth(line.saturating_sub(1)).is_some_and(|line| line.contains(": {{")) {
        message += "; text that starts with {{ needs quotes around it";
    }
    Problem { field: String::new(), line: line.max(1), column: column.max(1), message, warning: false }
}

struct WithoutLocation;

impl Localizer for WithoutLocation {
    fn attach_location<'a>(&self, message: Cow<'a, str>, _: Location) -> Cow<'a, str> {
        message
    }
}
