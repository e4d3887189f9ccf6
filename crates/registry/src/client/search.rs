//! Searching a registry, whether or not it can search.

use std::collections::HashSet;

use futures::StreamExt;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{RegistryClient, RegistryError};
use crate::record::words;
use crate::{ListingText, RegistryRecord};

pub const PAGE_SIZE: usize = 50;
const SCAN_PAGE_SIZE: usize = 100;
const MAX_SCANNED_PAGES: usize = 10;
/// Hidden records are dropped after paging, so neither a short page nor a single empty one is the end.
const EMPTY_PAGES_AT_END: usize = 2;
const CONCURRENT_FETCHES: usize = 8;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentListingPage {
    pub agents: Vec<AgentListing>,
    pub total: usize,
    /// Counted from 1.
    pub page: usize,
    /// The registry cannot search, and only its newest thousand records were read.
    pub truncated: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentListing {
    #[serde(flatten)]
    pub record: RegistryRecord,
    /// From the verified manifest.
    #[serde(flatten)]
    pub text: ListingText,
    /// Why the manifest could not be fetched or trusted.
    pub manifest_problem: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of agents")]
enum Listed {
    Bare(Vec<Value>),
    Searched { agents: Vec<Value>, total: usize },
}

impl RegistryClient {
    /// Agents whose name, description or capabilities have words that start with those of `text`; all, if it is
    /// blank. Where the registry has no search, their manifests are fetched and searched here.
    pub async fn search(&self, text: &str, page: usize) -> Result<AgentListingPage, RegistryError> {
        let (text, page) = (text.trim(), page.max(1));
        let request = self.request(Method::GET, "/v1/agents")?.query(&[("q", text)]);
        if let Listed::Searched { agents, total } =
            self.json(request.query(&[("page", page), ("limit", PAGE_SIZE)])).await?
        {
            let agents = self.describe(readable(agents).take(PAGE_SIZE).collect()).await;
            return Ok(AgentListingPage { agents, total, page, truncated: false });
        }

        let (records, truncated) = self.scan().await?;
        let skipped = (page - 1).saturating_mul(PAGE_SIZE);
        let (total, agents) = if text.is_empty() {
            (records.len(), self.describe(records.into_iter().skip(skipped).take(PAGE_SIZE).collect()).await)
        } else {
            let mut found = self.describe(records).await;
            found.retain(|listing| listing.matches(text));
            (found.len(), found.into_iter().skip(skipped).take(PAGE_SIZE).collect())
        };
        Ok(AgentListingPage { agents, total, page, truncated })
    }

    /// The newest records, and whether there may be more.
    async fn scan(&self) -> Result<(Vec<RegistryRecord>, bool), RegistryError> {
        let (mut records, mut seen, mut empty_pages) = (Vec::new(), HashSet::new(), 0);
        for page in 0..MAX_SCANNED_PAGES {
            let paging = [("limit", SCAN_PAGE_SIZE), ("offset", page * SCAN_PAGE_SIZE)];
            let (Listed::Bare(agents) | Listed::Searched { agents, .. }) =
                self.json(self.request(Method::GET, "/v1/agents")?.query(&paging)).await?;
            empty_pages = if agents.is_empty() { empty_pages + 1 } else { 0 };
            if empty_pages == EMPTY_PAGES_AT_END {
                return Ok((records, false));
            }
            // A registration in the meantime shifts the pages, and repeats a record.
            records.extend(readable(agents).take(SCAN_PAGE_SIZE).filter(|record| seen.insert(record.did.clone())));
        }
        Ok((records, true))
    }

    async fn describe(&self, records: Vec<RegistryRecord>) -> Vec<AgentListing> {
        let listings = futures::stream::iter(records).map(|record| async move {
            let (text, manifest_problem) = match self.manifest(&record).await {
                Ok((manifest, _)) => (ListingText::of(&manifest), None),
                Err(error) => (ListingText::default(), Some(error.to_string())),
            };
            AgentListing { record, text, manifest_problem }
        });
        listings.buffered(CONCURRENT_FETCHES).collect().await
    }
}

impl AgentListing {
    fn matches(&self, text: &str) -> bool {
        let own = format!("{} {}", self.text.searchable(), self.record.capability_ids.join(" ")).to_lowercase();
        let text = text.to_lowercase();
        let mut wanted = words(&text).peekable();
        wanted.peek().is_some() && wanted.all(|prefix| words(&own).any(|word| word.starts_with(prefix)))
    }
}

/// One malformed record does not hide the others.
fn readable(records: Vec<Value>) -> impl Iterator<Item = RegistryRecord> {
    records.into_iter().filter_map(|record| serde_json::from_value(record).ok())
}
