//! Reading and saving the plain files of a project.

use std::fs::{DirEntry, File};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;

use super::document::SYNTAX;
use crate::{Code, Error, Result};

const LARGEST_FILE: u64 = 4 << 20;

/// The text of a file in UTF-8 or, by its byte order mark, UTF-16. `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let unreadable =
        |cause: &dyn std::fmt::Display| Error::bad_input(format!("cannot read {}: {cause}", path.display()));
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)) {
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
    let _lock = lock_folder_of(path);
    save_locked(path, text, base)
}

/// Keeps other Studios from saving there meanwhile, on systems where a folder can be locked.
fn lock_folder_of(path: &Path) -> Option<File> {
    File::open(path.parent()?).and_then(|folder| folder.lock().map(|()| folder)).ok()
}

fn save_locked(path: &Path, text: &str, base: Option<&str>) -> Result<()> {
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
    let _lock = lock_folder_of(path);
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
    save_locked(path, &root.to_string(), before.as_deref().map(revision).as_deref())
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

/// The plain files that have that extension.
pub(super) fn in_folder(folder: &Path, extension: &str) -> impl Iterator<Item = PathBuf> {
    let is_plain = |entry: &DirEntry| entry.file_type().is_ok_and(|kind| kind.is_file()) || entry.path().is_file();
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(is_plain).map(|entry| entry.path()).filter(move |path| has_extension(path, extension))
}

/// In any of its spellings, and in any case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| spellings(extension).any(|ours| found.eq_ignore_ascii_case(ours)))
}

/// The usual one comes first.
pub(super) fn spellings(extension: &str) -> impl Iterator<Item = &str> {
    std::iter::once(extension).chain((extension == "yaml").then_some("yml"))
}
