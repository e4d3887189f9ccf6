//! Arguments that may be text, a file or stdin.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use protocol::mandate::MAX_TOKEN_BYTES;
use serde::de::DeserializeOwned;
use studio::{Error, Result};

/// A file, or stdin for `-`.
pub fn bytes_of(path: &str) -> Result<Box<dyn Read + Send>> {
    match path {
        "-" => Ok(Box::new(std::io::stdin())),
        _ => Ok(Box::new(std::fs::File::open(path).map_err(|error| unreadable(path, error))?)),
    }
}

/// As UTF-8, whatever byte order mark it has.
pub fn text_of(path: &str) -> Result<impl BufRead + Send + use<>> {
    Ok(BufReader::with_capacity(
        1 << 16,
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes_of(path)?),
    ))
}

/// Reads one byte more than `limit` at most, so that whoever has the limit can refuse it without the rest being read.
pub fn read_up_to(reader: impl Read, limit: usize, path: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(path, error))?;
    Ok(bytes)
}

pub fn unreadable(path: &str, error: std::io::Error) -> Error {
    Error::bad_input(format!("cannot read {path}: {error}"))
}

/// CHAIN: a stored mandate's id, a file, `-`, or the token itself.
pub fn chain(argument: &str) -> Result<String> {
    // No token has a slash, and a JWT has two dots for each link.
    let looks_like_path = argument.len() < 256
        && !argument.starts_with(['{', '['])
        && (argument.contains('/') || argument.matches('.').count() == 1);
    if argument == "-" || looks_like_path || Path::new(argument).is_file() {
        return Ok(String::from_utf8_lossy(&read_up_to(text_of(argument)?, MAX_TOKEN_BYTES, argument)?).into_owned());
    }
    Ok(argument.to_owned())
}

/// Up to `count` lines that are not blank. One that is over the token limit is cut just past it.
pub fn token_lines(reader: &mut impl BufRead, count: usize) -> std::io::Result<Vec<String>> {
    let mut lines = Vec::new();
    while lines.len() < count {
        let mut line = Vec::new();
        if reader.by_ref().take(MAX_TOKEN_BYTES as u64 + 2).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        if line.len() > MAX_TOKEN_BYTES + 1 && !line.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
        }
        lines.extend(
            Some(line.trim_ascii())
                .filter(|line| !line.is_empty())
                .map(|line| String::from_utf8_lossy(line).into_owned()),
        );
    }
    Ok(lines)
}

/// For clap: an enum by its JSON spelling.
pub fn choice<T: DeserializeOwned>(text: &str) -> std::result::Result<T, serde_json::Error> {
    serde_json::from_value(text.into())
}

/// `NAME=VALUE`, where the value is JSON if it reads as JSON, and otherwise text.
pub fn assignment(text: &str) -> std::result::Result<(String, serde_json::Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}
