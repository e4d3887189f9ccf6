//! Reading and saving the plain files of a project.

use std::any::Any;
use std::collections::HashMap;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use atomic_write_file::AtomicWriteFile;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;

use super::document::SYNTAX;
use crate::{Code, Error, Result};

const LARGEST_FILE: u64 = 4 << 20;
/// File times are coarse, so a file this young could change again without its time changing.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// The text of a file in UTF-8 or, by its byte order mark, UTF-16. `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let unreadable =
        |cause: &dyn std::fmt::Display| Error::bad_input(format!("cannot read {}: {cause}", path.display()));
    let mut bytes = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(unreadable(&error)),
        Ok(size) if size as u64 > LARGEST_FILE => Err(unreadable(&"it is over the limit of 4 MiB")),
        Ok(_) => match encoding_rs::UTF_8.decode(&bytes) {
            (_, _, true) => Err(unreadable(&"it is not UTF-8 text; save it as UTF-8")),
            (text, ..) => Ok(Some(text.into_owned())),
        },
    }
}

pub fn read_required(path: &Path) -> Result<String> {
    read_text(path)?.ok_or_else(|| Error::bad_input(format!("there is no file {}", path.display())))
}

/// A link in a project may lead to a terminal or a pipe, where reading would wait for ever or take someone's input.
pub(super) fn require_plain(path: &Path) -> Result<()> {
    match path.metadata().is_ok_and(|found| !found.is_file()) {
        true => Err(Error::bad_input(format!("cannot read {}: it is not a plain file", path.display()))),
        false => Ok(()),
    }
}

/// Identifies what an editor was given, so that saving can tell whether the file has changed since.
pub fn revision(text: &str) -> String {
    protocol::sha256_hex(text)[..12].to_owned()
}

/// Replaces the file in one step, provided that it is still at revision `base` (`None`: that it does not exist).
pub fn save(path: &Path, text: &str, base: Option<&str>) -> Result<()> {
    if text.len() as u64 > LARGEST_FILE {
        return Err(Error::bad_input("a project file may be 4 MiB at most"));
    }
    match (read_text(path)?, base) {
        (Some(_), None) => Err(Code::Conflict.because(format!("{} already exists", path.display()))),
        (Some(current), Some(base)) if revision(&current) != base && current != text => {
            Err(Code::Conflict
                .because(format!("{} was changed outside the Studio since you opened it", path.display())))
        }
        _ => write_atomically(path, text.as_bytes()),
    }
}

pub fn delete(path: &Path) -> Result<()> {
    std::fs::remove_file(path).map_err(|error| Error::failed(format!("cannot delete {}: {error}", path.display())))
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        // Through a link to its target, which replacing the link itself would leave stale.
        let mut file = AtomicWriteFile::open(path.canonicalize().unwrap_or_else(|_| path.to_owned()))?;
        file.write_all(bytes)?;
        file.commit()
    };
    write().map_err(|error| Error::failed(format!("cannot save {}: {error}", path.display())))
}

/// Sets or removes `key` in the top-level object `section`, leaving the rest of the file as it was written.
pub fn edit_entry(path: &Path, section: &str, key: &str, value: Option<Value>) -> Result<()> {
    let before = read_text(path)?;
    let root = CstRootNode::parse(before.as_deref().unwrap_or("{\n}\n"), &SYNTAX)
        .map_err(|error| Error::refused(format!("{} must be fixed first: {error}", path.display())))?;
    let entries = root.object_value_or_create().and_then(|file| file.object_value_or_create(section));
    let entries = entries
        .ok_or_else(|| Error::refused(format!("{} must be fixed first: {section} is not an object", path.display())))?;
    match (entries.get(key), value.map(to_input)) {
        (Some(entry), Some(value)) => entry.set_value(value),
        (Some(entry), None) => entry.remove(),
        (None, Some(value)) => drop(entries.append(key, value)),
        (None, None) => return Ok(()),
    }
    save(path, &root.to_string(), before.as_deref().map(revision).as_deref())
}

fn to_input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(to_input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.into_iter().map(|(key, value)| (key, to_input(value))).collect())
        }
    }
}

/// Parsed files, each good for as long as its size and time stay the same. Every use sees an edit at once.
#[derive(Default)]
pub struct ParsedFiles(parking_lot::Mutex<HashMap<PathBuf, Parsed>>);

type Stamp = (SystemTime, u64);

struct Parsed {
    stamp: Stamp,
    value: Arc<dyn Any + Send + Sync>,
}

impl ParsedFiles {
    /// `parse` is given what [`read_text`] returns.
    pub fn get<T: Send + Sync + 'static>(
        &self,
        path: &Path,
        parse: impl FnOnce(Result<Option<String>>) -> T,
    ) -> Arc<T> {
        let stamp = stamp_of(path);
        if let Some(value) = self.known_at(path, stamp) {
            return value;
        }
        let value = Arc::new(parse(require_plain(path).and_then(|()| read_text(path))));
        if let Some(stamp) = stamp.filter(|(modified, _)| modified.elapsed().is_ok_and(|age| age > SETTLING_TIME)) {
            self.0.lock().insert(path.to_owned(), Parsed { stamp, value: value.clone() });
        }
        value
    }

    /// `None` unless the file was parsed before, and has not changed.
    pub fn known<T: Send + Sync + 'static>(&self, path: &Path) -> Option<Arc<T>> {
        self.known_at(path, stamp_of(path))
    }

    fn known_at<T: Send + Sync + 'static>(&self, path: &Path, stamp: Option<Stamp>) -> Option<Arc<T>> {
        self.0.lock().get(path).filter(|parsed| Some(parsed.stamp) == stamp)?.value.clone().downcast().ok()
    }
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()
}
