//! Tables of cases: CSV as spreadsheets save it, and JSON Lines.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};
use studio::project::suggestion;

use crate::format::yaml::Flaw;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{([^{}]+)\}\}").expect("the pattern is a constant"));
/// `{{!name}}` stands for the text `{{name}}`.
const LITERAL: char = '!';
const DELIMITERS: [u8; 4] = *b",;\t|";
/// A title or a note may stand above the header.
const MOST_ROWS_ABOVE_HEADER: usize = 20;

pub struct Row {
    pub line: usize,
    /// Only the columns that the case uses, by [`key`].
    cells: Map<String, Value>,
}

/// `Max fare`, `max_fare` and `maxFare` are one column.
fn key(name: &str) -> String {
    name.chars()
        .filter(|letter| !letter.is_whitespace() && !"_-".contains(*letter))
        .flat_map(char::to_lowercase)
        .collect()
}

/// In a stub, `{{arguments…}}` is filled in later, by the call.
fn column_in(placeholder: &Captures, in_stub: bool) -> Option<String> {
    let name = placeholder[1].trim();
    let is_argument = in_stub && name.split(['.', '[', ' ', '|']).next() == Some("arguments");
    (!is_argument && !placeholder[1].starts_with(LITERAL)).then(|| key(name))
}

fn without_escape(placeholder: &Captures) -> String {
    format!("{{{{{}}}}}", placeholder[1].strip_prefix(LITERAL).unwrap_or(&placeholder[1]))
}

/// Text that a case takes as it stands, whatever braces it has.
pub fn escaped(text: &str) -> String {
    PLACEHOLDER.replace_all(text, |found: &Captures| format!("{{{{{LITERAL}{}}}}}", &found[1])).into_owned()
}

/// Each placeholder for a column, with the keys that lead to it.
fn placeholders(template: &Value, in_stub: bool) -> Vec<(String, Flaw)> {
    let in_text = |text: &str| -> Vec<_> {
        let found = PLACEHOLDER.captures_iter(text);
        found.filter_map(|found| Some((column_in(&found, in_stub)?, Flaw::at(&[], &found[1])))).collect()
    };
    let inside = |step: &str, found: Vec<(String, Flaw)>| -> Vec<_> {
        found.into_iter().map(|(column, place)| (column, place.inside(&[step]))).collect()
    };
    match template {
        Value::String(text) => in_text(text),
        Value::Array(items) => (0..)
            .zip(items)
            .flat_map(|(at, item): (usize, _)| inside(&at.to_string(), placeholders(item, in_stub)))
            .collect(),
        Value::Object(members) => {
            let found = members.iter().flat_map(|(key, value)| {
                inside(key, in_text(key).into_iter().chain(placeholders(value, in_stub || key == "stubs")).collect())
            });
            found.collect()
        }
        _ => Vec::new(),
    }
}

/// Each with how often it is used.
pub fn columns_used(template: &Value) -> BTreeMap<String, usize> {
    let mut uses = BTreeMap::new();
    for (column, _) in placeholders(template, false) {
        *uses.entry(column).or_default() += 1;
    }
    uses
}

/// For what has no table, where a placeholder would stay as it is and be looked for in vain.
pub fn without_table(template: &Value) -> Result<Value, Flaw> {
    match placeholders(template, false).into_iter().next() {
        Some((_, Flaw { path, message: name })) => {
            let fix = format!("move it into a case with a table, or write {{{{{LITERAL}{name}}}}} for that very text");
            Err(Flaw { path, message: format!("no table fills {{{{{name}}}}} here; {fix}") })
        }
        None => Ok(Row { line: 0, cells: Map::new() }.fill(template)),
    }
}

impl Row {
    /// About how many bytes filling adds to a template that has these `uses`.
    pub fn bytes_added(&self, uses: &BTreeMap<String, usize>) -> usize {
        let bytes = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string().len(), str::len);
        uses.iter().map(|(column, times)| self.cells.get(column).map_or(0, bytes) * times).sum()
    }

    /// A placeholder that stands alone takes its cell's type. What is put in is never looked at again.
    pub fn fill(&self, template: &Value) -> Value {
        self.fill_in(template, false)
    }

    fn fill_in(&self, template: &Value, in_stub: bool) -> Value {
        let cell = |found: &Captures| self.cells.get(&column_in(found, in_stub)?);
        let written = |found: &Captures| match cell(found) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Null) => String::new(),
            Some(other) => other.to_string(),
            None => without_escape(found),
        };
        match template {
            Value::String(text) => {
                let alone = PLACEHOLDER.captures(text).filter(|found| found[0].len() == text.len());
                alone.as_ref().and_then(cell).cloned().unwrap_or_else(|| PLACEHOLDER.replace_all(text, written).into())
            }
            Value::Array(items) => items.iter().map(|item| self.fill_in(item, in_stub)).collect(),
            Value::Object(members) => members
                .iter()
                .map(|(key, value)| {
                    (PLACEHOLDER.replace_all(key, written), self.fill_in(value, in_stub || key == "stubs"))
                })
                .collect(),
            other => other.clone(),
        }
    }
}

pub type Rows<'a> = Box<dyn Iterator<Item = Result<Row, String>> + 'a>;

/// The rows that are not empty, each with every one of `columns`.
pub fn rows<'a>(file_name: &str, text: &'a str, columns: &'a BTreeSet<String>) -> Result<Rows<'a>, String> {
    match file_name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        "jsonl" | "ndjson" => Ok(Box::new(json_rows(text, columns))),
        "csv" | "tsv" => csv_rows(text, columns),
        _ => Err("a table is a .csv, .tsv or .jsonl file".to_owned()),
    }
}

fn json_rows<'a>(text: &'a str, columns: &'a BTreeSet<String>) -> impl Iterator<Item = Result<Row, String>> {
    (1..).zip(text.lines()).filter(|(_, json)| !json.trim().is_empty()).map(move |(line, json)| {
        let members: Map<String, Value> = serde_json::from_str(json)
            .map_err(|error| format!("line {line}, column {}: this is not one JSON object", error.column()))?;
        let names: Vec<&str> = members.keys().map(String::as_str).collect();
        let places = places_of(columns, &names).map_err(|problem| format!("line {line}: {problem}"))?;
        Ok(Row { line, cells: places.into_iter().map(|(column, at)| (column, members[names[at]].clone())).collect() })
    })
}

fn places_of(columns: &BTreeSet<String>, names: &[&str]) -> Result<Vec<(String, usize)>, String> {
    let place = |column: &String| {
        let mut found = (0..names.len()).filter(|at| key(names[*at]) == *column);
        match (found.next(), found.next()) {
            (Some(at), None) => Ok((column.clone(), at)),
            (Some(at), Some(_)) => Err(format!("there are two columns named {:?}", names[at])),
            (None, _) => Err(format!("there is no column {column:?}{}", suggestion(column, names.iter().copied()))),
        }
    };
    columns.iter().map(place).collect()
}

/// The reader takes a quote after a space for text, and lets one that is left open swallow the rows below. This gives
/// the text without such spaces, and the line of the first quote that does not close at the end of a cell.
fn tidy_quotes(text: &str, delimiter: u8) -> (Rc<[u8]>, Option<usize>) {
    let ends_cell = |byte: &u8| [delimiter, b'\r', b'\n'].contains(byte);
    let padding = |bytes: &[u8]| bytes.iter().take_while(|byte| b" \t".contains(byte) && **byte != delimiter).count();
    let (mut tidy, mut rest, mut unclosed) = (Vec::with_capacity(text.len()), text.as_bytes(), None);
    while !rest.is_empty() {
        let mut end = 0;
        if rest.get(padding(rest)) == Some(&b'"') {
            rest = &rest[padding(rest)..];
            // A doubled quote closes the cell and opens it again.
            while rest.get(end) == Some(&b'"') {
                end += rest[end + 1..].iter().position(|byte| *byte == b'"').unwrap_or(rest.len()) + 2;
            }
            if !rest.get(end..).is_some_and(|after| after.get(padding(after)).is_none_or(ends_cell)) {
                unclosed.get_or_insert_with(|| 1 + tidy.iter().filter(|byte| **byte == b'\n').count());
            }
        }
        let length = rest.iter().skip(end).position(ends_cell).map_or(rest.len(), |last| end + last + 1);
        tidy.extend_from_slice(&rest[..length]);
        rest = &rest[length..];
    }
    (tidy.into(), unclosed)
}

fn records(text: Rc<[u8]>, delimiter: u8) -> impl Iterator<Item = (usize, csv::StringRecord)> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(delimiter).trim(csv::Trim::All);
    // Text in memory, of any shape, gives no error.
    let records = reader.from_reader(Cursor::new(text.clone())).into_records().flatten();
    records.filter(|record| record.iter().any(|cell| !cell.is_empty())).map(move |record| {
        // The reader's position is before any empty lines that it passed over.
        let (line, byte) = record.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        let skipped = text.iter().skip(byte).copied().take_while(|byte| b"\r\n".contains(byte));
        (line + skipped.filter(|byte| *byte == b'\n').count(), record)
    })
}

/// The header is the row that names most of `columns`, and the delimiter is the one that lets it.
fn csv_rows<'a>(text: &'a str, columns: &'a BTreeSet<String>) -> Result<Rows<'a>, String> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        records(tidy_quotes(text, delimiter).0, delimiter)
            .take(MOST_ROWS_ABOVE_HEADER)
            .enumerate()
            .map(move |(above, row)| (delimiter, above, row))
    });
    let fit = |header: &csv::StringRecord| {
        columns.iter().filter(|column| header.iter().any(|name| key(name) == **column)).count()
    };
    let best = candidates.min_by_key(|(_, above, (_, header))| {
        (std::cmp::Reverse(fit(header)), *above, std::cmp::Reverse(header.len()))
    });
    let Some((delimiter, above, (line, header))) = best else { return Ok(Box::new(std::iter::empty())) };
    let (text, unclosed) = tidy_quotes(text, delimiter);
    if let Some(line) = unclosed {
        return Err(format!(
            "line {line} has a quote that is not closed at the end of its cell; inside quotes, write a quote twice"
        ));
    }
    let places =
        places_of(columns, &header.iter().collect::<Vec<_>>()).map_err(|problem| format!("line {line}: {problem}"))?;
    let row = move |(line, record): (usize, csv::StringRecord)| {
        if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "line {line} has more cells than the header; put quotes around a cell that holds {:?}",
                delimiter as char
            ));
        }
        let cell = |(column, at): &(String, usize)| match record.get(*at) {
            Some(cell) => Ok((column.clone(), cell.replace("\r\n", "\n").into())),
            None => Err(format!("line {line} has no cell for {:?}", &header[*at])),
        };
        Ok(Row { line, cells: places.iter().map(cell).collect::<Result<_, _>>()? })
    };
    Ok(Box::new(records(text, delimiter).skip(above + 1).map(row)))
}
