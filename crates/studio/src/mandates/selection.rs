//! A few of the stored mandates, since a data folder may have more than any screen can show.

use std::collections::HashMap;

use authority::Among;
use protocol::Did;
use serde::Deserialize;
use ts_rs::TS;

use super::{MandateView, SHORTEST_PREFIX};
use crate::{Result, Studio, now};

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct MandateSelection {
    pub only: Option<MandateFilter>,
    /// Those in force that someone chose to give are taken first, and newer ones before older.
    pub limit: u32,
    /// The id of one more, such as the one that the user has chosen.
    pub including: Option<String>,
}

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum MandateFilter {
    /// The mandate with this id, and its descendants.
    Under(String),
    HeldBy(String),
    /// Those whose holder's name has one of these words, or whose id or holder's DID starts with one.
    Search(String),
    /// Those that someone here chose to give.
    Granted,
}

impl Studio {
    /// With all their ancestors, and parents before their children.
    pub async fn select_mandates(&self, selection: MandateSelection) -> Result<Vec<MandateView>> {
        let foremost = async |among: Among<'_>| self.authority.foremost_mandates(among, selection.limit, now()).await;
        let mut ids = match &selection.only {
            Some(MandateFilter::Under(id)) => foremost(Among::Under(id)).await?,
            Some(MandateFilter::HeldBy(holder)) => foremost(Among::HeldBy(holder.parse().ok().as_slice())).await?,
            Some(MandateFilter::Search(text)) => self.search_mandates(text, selection.limit).await?,
            Some(MandateFilter::Granted) => foremost(Among::Granted).await?,
            None => foremost(Among::All).await?,
        };
        ids.extend(selection.including.clone());
        self.view_forest(&self.authority.mandates_with_ancestors(&ids).await?).await
    }

    pub async fn count_mandates(&self) -> Result<u32> {
        Ok(self.authority.count_mandates(Among::All).await?)
    }

    /// The foremost that `party` signed or holds, and how many there are in all.
    pub(crate) async fn mandates_of(&self, party: &Did, limit: u32) -> Result<(Vec<MandateView>, u32)> {
        let among = Among::SignedOrHeldBy(party);
        let ids = self.authority.foremost_mandates(among, limit, now()).await?;
        let views = self.view_forest(&self.authority.mandates_with_ancestors(&ids).await?).await?;
        let mut views: HashMap<_, _> = views.into_iter().map(|view| (view.id.clone(), view)).collect();
        let views = ids.iter().filter_map(|id| views.remove(id)).collect();
        Ok((views, self.authority.count_mandates(among).await?))
    }

    async fn search_mandates(&self, text: &str, limit: u32) -> Result<Vec<String>> {
        let (words, directory) = (text.split_whitespace().collect::<Vec<_>>(), self.directory().await?);
        let is_sought = |name: &str, did: &Did| {
            let starts_did = |word: &str| word.len() >= SHORTEST_PREFIX && did.as_str().starts_with(word);
            words.iter().any(|word| name.to_lowercase().contains(&word.to_lowercase()) || starts_did(word))
        };
        let known = directory.entries().iter().filter(|entry| is_sought(&entry.to_string(), &entry.did));
        let strangers = words.iter().filter_map(|word| word.parse().ok());
        let holders: Vec<Did> = known.map(|entry| entry.did.clone()).chain(strangers).collect();
        let mut ids = self.authority.foremost_mandates(Among::HeldBy(&holders), limit, now()).await?;
        if let Some(start) = words.iter().max_by_key(|word| word.len()).filter(|word| word.len() >= SHORTEST_PREFIX) {
            ids.extend(self.authority.foremost_mandates(Among::IdStarting(start), limit, now()).await?);
        }
        Ok(ids)
    }
}
