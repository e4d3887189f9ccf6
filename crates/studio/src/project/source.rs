//! A project file as an editor is given it.

use std::path::{MAIN_SEPARATOR, Path};

use serde::Serialize;
use ts_rs::TS;

use super::files;
use crate::Result;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FileSource {
    pub path: String,
    pub path_in_project: String,
    pub text: String,
    /// Given back when saving, so that an edit made outside is never overwritten.
    pub revision: String,
}

impl FileSource {
    pub fn read(project: &Path, path: &Path) -> Result<Self> {
        Ok(Self::new(project, path, files::read_required(path)?))
    }

    pub fn new(project: &Path, path: &Path, text: String) -> Self {
        Self {
            path: path.display().to_string(),
            path_in_project: path_within(project, path),
            revision: files::revision(&text),
            text,
        }
    }
}

/// From `folder` if it is inside, and with slashes on every system.
pub fn path_within(folder: &Path, path: &Path) -> String {
    path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
