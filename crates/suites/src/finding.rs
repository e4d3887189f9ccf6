//! Which files are suites, and the names that the window, reports and history know them by.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use studio::project::files::has_extension;
use studio::project::{path_within, suggestion};
use studio::{Error, Result, Studio};

const FOLDER: &str = "tests";

pub(crate) struct Place {
    /// No two files share one, since history goes by it.
    pub name: String,
    /// Its path, from the project if it is inside.
    pub shown: String,
    /// Where its tables and recordings are.
    pub folder: PathBuf,
}

impl Place {
    pub fn of(studio: &Studio, path: &Path) -> Self {
        let (root, path) = (studio.project_root(), path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        let shown = path_within(root, &path);
        let tests = root.join(FOLDER).canonicalize().ok().filter(|tests| path.starts_with(tests));
        let within = tests.map(|tests| path_within(&tests, &path));
        let name = within.as_deref().and_then(|within| within.strip_suffix(".yaml")).unwrap_or(&shown).to_owned();
        Self { name, shown, folder: path.parent().unwrap_or(&path).to_owned() }
    }
}

/// Every suite in `tests/` or below it, by its name.
pub(crate) fn project_suites(studio: &Studio) -> Result<BTreeMap<String, PathBuf>> {
    let paths = suites_in(&studio.project_root().join(FOLDER))?;
    Ok(paths.into_iter().map(|path| (Place::of(studio, &path).name, path)).collect())
}

/// The file of one of the project's suites, or of a new one. No name can lead to any other file.
pub(crate) fn path_of(studio: &Studio, name: &str) -> Result<PathBuf> {
    studio.suite_path(name).or_else(|error| project_suites(studio)?.remove(name).ok_or(error))
}

/// The name of the suite that `reference` names or is the path of. If there is none, that of a new one.
pub fn suite_named(studio: &Studio, reference: &str) -> String {
    match existing(studio, reference).filter(|path| path.is_file()) {
        Some(path) => Place::of(studio, &path).name,
        None => reference.rsplit(std::path::is_separator).next().unwrap_or_default().trim_end_matches(".yaml").into(),
    }
}

/// The files of these suites, files and folders, or else of all of `tests/`.
pub(crate) fn suite_paths(studio: &Studio, references: &[String]) -> Result<Vec<PathBuf>> {
    let some_in = |folder: &Path| match suites_in(folder)? {
        none if none.is_empty() => {
            Err(Error::refused(format!("no case ran, because {} has no .yaml file", folder.display())))
        }
        paths => Ok(paths),
    };
    let mut paths = Vec::new();
    for reference in references {
        let Some(path) = existing(studio, reference) else {
            let hint = suggestion(reference, project_suites(studio)?.keys().map(String::as_str));
            return Err(Error::bad_input(format!("there is no suite, file or folder {reference:?}{hint}")));
        };
        let found = if path.is_dir() { some_in(&path)? } else { vec![path] };
        paths.extend(found.into_iter().filter(|path| !paths.contains(path)).collect::<Vec<_>>());
    }
    if references.is_empty() { some_in(&studio.project_root().join(FOLDER)) } else { Ok(paths) }
}

fn existing(studio: &Studio, reference: &str) -> Option<PathBuf> {
    let as_paths = [reference.into(), studio.project_root().join(reference)];
    path_of(studio, reference).into_iter().chain(as_paths).find(|path| path.exists())
}

/// Those in the folders below it too, except where a name starts with a dot.
fn suites_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut paths, mut unread) = (Vec::new(), vec![folder.to_owned()]);
    let real = folder.canonicalize().unwrap_or_default();
    let mut seen: HashSet<PathBuf> = real.ancestors().skip(1).map(Path::to_owned).collect();
    while let Some(folder) = unread.pop() {
        // A link may lead back to a folder above it.
        if !folder.canonicalize().is_ok_and(|real| seen.insert(real)) {
            continue;
        }
        let entries = std::fs::read_dir(&folder)
            .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
            .map_err(|error| Error::bad_input(format!("cannot read {}: {error}", folder.display())))?;
        for entry in entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
            let path = entry.path();
            // The listing says what is a plain file, which spares a look at each of thousands of recordings.
            if !entry.file_type().is_ok_and(|kind| kind.is_file()) && path.is_dir() {
                unread.push(path);
            } else if has_extension(&path, "yaml") && path.is_file() {
                paths.push(path);
            }
        }
    }
    paths.sort();
    Ok(paths)
}
