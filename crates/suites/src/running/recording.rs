//! A case's traffic in a file, to be reviewed and replayed.

use std::path::PathBuf;
use std::sync::LazyLock;

use parking_lot::Mutex;
use regex::Regex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use studio::project::files;
use studio::{Error, Result};

use super::attempt::Job;
use crate::Traffic;

/// A saga's reservation tokens are new in every run.
static FRESH_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("the pattern is a constant"));
const LONGEST_SLUG: usize = 48;

pub struct Tape {
    pub traffic: Traffic,
    path: PathBuf,
    /// When replaying, what is left of the file, if there is one.
    recording: Mutex<Option<Recording>>,
}

#[derive(Serialize, Deserialize)]
struct Recording {
    case: String,
    column: String,
    exchanges: Vec<Exchange>,
}

#[derive(Serialize, Deserialize)]
struct Exchange {
    /// Its first member says what kind of request it is.
    request: Value,
    reply: Value,
}

impl Tape {
    pub fn open(job: &Job, traffic: Traffic) -> Result<Self> {
        if traffic == Traffic::Real {
            return Ok(Self { traffic, path: PathBuf::new(), recording: Mutex::default() });
        }
        let (case, column) = (job.case().name.clone(), job.column.label.clone());
        let digest = protocol::sha256_hex(format!("{case}\n{column}"));
        let file_name = format!("{}-{}.json", slug(&case), &digest[..8]);
        let suite = job.suite.name.rsplit('/').next().unwrap_or_default();
        let suite = [".yaml", ".yml"].iter().find_map(|ending| suite.strip_suffix(ending)).unwrap_or(suite);
        let path = job.suite.folder.join("recordings").join(suite).join(file_name);
        let unreadable =
            |error| Error::bad_input(format!("{} cannot be read ({error}); record it again", path.display()));
        let recording = match traffic {
            Traffic::Replay => {
                files::read_text(&path)?.map(|text| serde_json::from_str(&text)).transpose().map_err(unreadable)?
            }
            _ => Some(Recording { case, column, exchanges: Vec::new() }),
        };
        Ok(Self { traffic, path, recording: Mutex::new(recording) })
    }

    /// Awaits `live`, unless this is a replay.
    pub async fn play<T: Serialize + DeserializeOwned>(
        &self,
        request: impl FnOnce() -> Value,
        live: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        match self.traffic {
            Traffic::Real => live.await,
            Traffic::Replay => Ok(serde_json::from_value(self.find(&request())?).map_err(|error| {
                Error::bad_input(format!("a reply in {} cannot be read: {error}", self.path.display()))
            })?),
            Traffic::Record => {
                let reply = live.await?;
                let exchange = Exchange { request: request(), reply: serde_json::to_value(&reply)? };
                if let Some(recording) = &mut *self.recording.lock() {
                    recording.exchanges.push(exchange);
                }
                Ok(reply)
            }
        }
    }

    /// Each exchange answers once. Calls made side by side may come in any order.
    fn find(&self, request: &Value) -> Result<Value> {
        let mut recording = self.recording.lock();
        let Some(Recording { exchanges, .. }) = &mut *recording else {
            return Err(Error::refused(format!(
                "there is no recording {}; record the case first",
                self.path.display()
            )));
        };
        let wanted = comparable(request);
        let exact = exchanges.iter().position(|exchange| exchange.request == *request);
        if let Some(index) =
            exact.or_else(|| exchanges.iter().position(|exchange| comparable(&exchange.request) == wanted))
        {
            return Ok(exchanges.remove(index).reply);
        }
        let head =
            |request: &Value| request.as_object()?.iter().next().map(|(kind, name)| (kind.clone(), name.clone()));
        let likeness = |exchange: &&Exchange| match (head(&exchange.request), head(request)) {
            (recorded, asked) if recorded == asked => 0,
            (Some((recorded, _)), Some((asked, _))) if recorded == asked => 1,
            _ => 2,
        };
        let nearest = exchanges.iter().min_by_key(likeness).filter(|exchange| likeness(exchange) < 2);
        let recorded = nearest.map(|exchange| comparable(&exchange.request)).unwrap_or_default();
        let diff = format!("--- recorded\n+++ now\n{}", registry::unified_diff(&recorded, &wanted));
        Err(Error::refused(format!(
            "a request is not in the recording, so it was not sent; if the change is meant, record the case again\n{}",
            diff.trim_end()
        )))
    }

    /// Does nothing unless it is recording.
    pub fn save(&self, without_secrets: impl FnOnce(String) -> String) -> Result<()> {
        if self.traffic != Traffic::Record {
            return Ok(());
        }
        let Some(recording) = self.recording.lock().take().filter(|recording| !recording.exchanges.is_empty()) else {
            return Ok(());
        };
        let text = without_secrets(serde_json::to_string_pretty(&recording)? + "\n");
        let before = files::read_text(&self.path).ok().flatten();
        files::save(&self.path, &text, before.as_deref().map(files::revision).as_deref())
    }
}

fn comparable(request: &Value) -> String {
    let mut request = request.clone();
    request.sort_all_objects();
    FRESH_ID.replace_all(&format!("{request:#}\n"), "<id>").into_owned()
}

pub fn slug(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_lowercase();
    slug.truncate(LONGEST_SLUG);
    if slug.is_empty() { "case".to_owned() } else { slug }
}
