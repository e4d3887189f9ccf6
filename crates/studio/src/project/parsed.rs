//! Parsed files, each good for as long as its size and time stay the same. Every use sees an edit at once.

use std::any::Any;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::files::{read_text, require_plain};
use crate::Result;

/// File times are coarse, so a file this young could change again without its time changing.
const SETTLING_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct ParsedFiles(parking_lot::Mutex<HashMap<PathBuf, Parsed>>);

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
        let stamp = path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
        if let Some(value) = self.known(path, stamp) {
            return value;
        }
        let value = Arc::new(parse(require_plain(path).and_then(|()| read_text(path))));
        if let Some(stamp) = stamp.filter(|(modified, _)| modified.elapsed().is_ok_and(|age| age > SETTLING_TIME)) {
            self.0.lock().insert(path.to_owned(), Parsed { stamp, value: value.clone() });
        }
        value
    }

    fn known<T: Send + Sync + 'static>(&self, path: &Path, stamp: Option<Stamp>) -> Option<Arc<T>> {
        self.0.lock().get(path).filter(|parsed| Some(parsed.stamp) == stamp)?.value.clone().downcast().ok()
    }
}
