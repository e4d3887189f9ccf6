//! Mandates as the canvas and the CLI show them.

use std::collections::HashMap;

use authority::{Counts, Origin, Roots, Standing, StoredMandate};
use protocol::mandate::{Chain, Change, Form, MandateKind, Terms, changes};
use protocol::{Timestamp, Usd};
use rayon::prelude::*;
use serde::Serialize;
use ts_rs::TS;

use super::sentence::sentence;
use crate::identity::{Directory, Party};
use crate::{Result, Studio, now};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MandateView {
    pub id: String,
    pub parent_id: Option<String>,
    pub kind: MandateKind,
    pub form: Form,
    /// Absent if it is not stored here.
    pub origin: Option<Origin>,
    pub grantor: Party,
    pub grantee: Party,
    /// The worst of its own and its ancestors'.
    pub state: MandateState,
    /// Its root is a person whom the user trusts.
    pub trusted: bool,
    /// It is live, and its holder's key is here.
    pub can_delegate: bool,
    pub sentence: String,
    /// Absent if it has no budget.
    pub cap_usd: Option<Usd>,
    pub currency: String,
    /// Descendants included.
    pub spent_usd: Usd,
    pub held_usd: Usd,
    pub remaining_usd: Usd,
    /// What it can really still spend: the least that it or any ancestor has left.
    pub available_usd: Usd,
    /// Absent for a spending mandate, which limits money alone.
    pub allowed: Option<Vec<String>>,
    pub issued_at: Option<Timestamp>,
    pub ends_at: Timestamp,
    /// How it differs from its parent.
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum MandateState {
    Live,
    NotYetValid,
    Expired,
    Revoked,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MandateDetail {
    #[serde(flatten)]
    pub view: MandateView,
    /// The token.
    pub chain: String,
    /// Root first, this one last.
    pub links: Vec<MandateView>,
    pub terms: Terms,
    pub used: Counts,
    /// Why its limits may not hold: a tool that can get around the guard, or a chain that no longer verifies.
    pub warnings: Vec<String>,
}

pub(super) struct Viewer<'a> {
    pub directory: &'a Directory,
    pub now: Timestamp,
}

impl Viewer<'_> {
    fn view(
        &self,
        chain: &Chain,
        index: usize,
        stored: Option<&StoredMandate>,
        parent: Option<&MandateView>,
    ) -> MandateView {
        let link = &chain.links()[index];
        let (mandate, unused) = (&link.mandate, Standing::default());
        let standing = stored.map_or(&unused, |stored| &stored.standing);
        let own_state = match mandate.check_time(self.now) {
            _ if standing.revoked => MandateState::Revoked,
            Ok(()) => MandateState::Live,
            Err(_) if self.now > mandate.ends_at() => MandateState::Expired,
            Err(_) => MandateState::NotYetValid,
        };
        let state = parent.map_or(own_state, |parent| parent.state.max(own_state));
        let (grantor, grantee) = (self.directory.party(&mandate.grantor), self.directory.party(&mandate.grantee));
        let remaining_usd = standing.left(mandate);
        let above = index.checked_sub(1).map(|index| &chain.links()[index].mandate);
        MandateView {
            id: mandate.id.clone(),
            parent_id: mandate.parent_id.clone(),
            kind: mandate.limits.kind(),
            form: link.form,
            origin: stored.map(|stored| stored.origin),
            state,
            trusted: self.directory.trusts(&chain.root().grantor),
            can_delegate: state == MandateState::Live && self.directory.holds_key_of(&mandate.grantee),
            sentence: sentence(&grantor.name, &grantee.name, &mandate.limits, mandate.ends_at(), self.now),
            grantor,
            grantee,
            cap_usd: mandate.limits.spending.as_ref().map(|_| mandate.limits.cap()),
            currency: mandate.limits.spending.as_ref().map_or("USD", |spending| spending.currency()).to_owned(),
            spent_usd: standing.spent,
            held_usd: standing.held,
            remaining_usd,
            available_usd: match state {
                MandateState::Expired | MandateState::Revoked => Usd::ZERO,
                _ => parent.map_or(remaining_usd, |parent| parent.available_usd.min(remaining_usd)),
            },
            allowed: mandate.limits.task.as_ref().map(|task| task.allowed.clone()),
            issued_at: mandate.issued_at,
            ends_at: mandate.ends_at(),
            changes: above.map_or_else(Vec::new, |above| {
                changes((&above.limits, above.expires_at), (&mandate.limits, mandate.expires_at))
            }),
        }
    }

    /// Root first.
    pub fn links(&self, chain: &Chain, stored: &[StoredMandate]) -> Vec<MandateView> {
        let mut views: Vec<MandateView> = Vec::new();
        for (index, mandate) in chain.mandates().enumerate() {
            views.push(self.view(chain, index, stored.iter().find(|stored| stored.id == mandate.id), views.last()));
        }
        views
    }
}

impl Studio {
    /// Every stored mandate, parents before their children.
    pub async fn mandates(&self) -> Result<Vec<MandateView>> {
        self.view_forest(&self.authority.mandates().await?).await
    }

    /// `stored` has every ancestor of each, and parents before their children.
    pub(super) async fn view_forest(&self, stored: &[StoredMandate]) -> Result<Vec<MandateView>> {
        let directory = self.directory().await?;
        let viewer = Viewer { directory: &directory, now: now() };
        let chains: Vec<_> = stored.par_iter().map(StoredMandate::chain).collect();
        let (mut views, mut positions) =
            (Vec::<MandateView>::with_capacity(stored.len()), HashMap::<&str, usize>::new());
        // A row that cannot be read must not hide the others; using it reports the damage.
        for (stored, chain) in
            stored.iter().zip(&chains).filter_map(|(stored, chain)| Some((stored, chain.as_ref().ok()?)))
        {
            let parent =
                chain.leaf().parent_id.as_deref().and_then(|id| positions.get(id)).map(|position| &views[*position]);
            let view = viewer.view(chain, chain.links().len() - 1, Some(stored), parent);
            positions.insert(&stored.id, views.len());
            views.push(view);
        }
        Ok(views)
    }

    pub async fn mandate(&self, reference: &str) -> Result<MandateDetail> {
        let chain = self.chain(reference).await?;
        let stored = self.authority.mandates_in(&chain).await?;
        let links = Viewer { directory: &*self.directory().await?, now: now() }.links(&chain, &stored);
        let view = links[links.len() - 1].clone();
        let warnings = match self.trusted(chain.clone()).await {
            Ok(trusted) => self.ways_around_the_guard(&trusted).await?,
            Err(error) if view.state == MandateState::Live => vec![error.message],
            Err(_) => Vec::new(),
        };
        let used = stored
            .into_iter()
            .find(|stored| stored.id == view.id)
            .map(|stored| stored.standing.counts)
            .unwrap_or_default();
        Ok(MandateDetail { view, chain: chain.text(), links, terms: chain.leaf().into(), used, warnings })
    }
}
