//! A real mandate as it stands, signed again on a throwaway ledger.

use authority::{Origin, Standing};
use protocol::Did;
use protocol::mandate::{Form, Grant, Mandate, Signer, VerifiedChain};
use serde_json::json;

use crate::identity::NewIdentity;
use crate::{Error, Result, Studio, now};

impl Studio {
    /// Copies a live, trusted mandate of `origin` to this trial's ledger, and gives the copy's id. Its ancestors come
    /// with it, and so do the children that a run under it would use, each with its limits and what it has used.
    pub async fn copy_mandate(&self, origin: &Studio, reference: &str) -> Result<String> {
        if self.trial.is_none() {
            return Err(Error::failed("a mandate is copied only to a throwaway ledger"));
        }
        let chain = origin.trusted(origin.chain(reference).await?).await?;
        let (mut grantor, mut copy) = (self.stand_in(origin, &chain.root().grantor).await?, None);
        for (link, standing) in chain.mandates().zip(origin.authority.standings(&chain).await?) {
            let holder = self.stand_in(origin, &link.grantee).await?;
            copy =
                Some(self.copy_link((&grantor, copy.as_ref()), &holder.did, (link, &standing), Origin::Granted).await?);
            grantor = holder;
        }
        let copy = copy.ok_or_else(|| Error::failed("the chain has no link"))?;
        let id = copy.leaf().id.clone();
        self.copy_children(origin, chain.leaf().clone(), copy).await?;
        Ok(id)
    }

    async fn copy_children(&self, origin: &Studio, parent: Mandate, copy: VerifiedChain) -> Result<()> {
        let (directory, mut pending) = (origin.directory().await?, vec![(parent, copy)]);
        while let Some((parent, copy)) = pending.pop() {
            let Some(agent) = origin.agent_holding(&parent.grantee, &directory).filter(|agent| agent.is_local()) else {
                continue;
            };
            let grantor = self.signer(&copy.leaf().grantee).await?;
            for reference in agent.sub_agents() {
                let callee = self.sub_agent(reference);
                let real = callee.as_ref().and_then(|callee| Some(directory.identity_of(callee)?.party.did));
                let Some(real) = real.or_else(|| reference.parse().ok()) else { continue };
                let grantee = match callee.filter(|callee| callee.is_local()) {
                    Some(callee) => self.did_of(&callee).await?,
                    None => real.clone(),
                };
                for child in origin.authority.children_granted_to(&parent.id, &real, None).await?.into_iter().rev() {
                    // A saga's child for one step, which no run uses.
                    if child.origin == Origin::Received && !child.standing.revoked {
                        continue;
                    }
                    let link = child.chain()?.leaf().clone();
                    let copy =
                        self.copy_link((&grantor, Some(&copy)), &grantee, (&link, &child.standing), child.origin);
                    pending.push((link.clone(), copy.await?));
                }
            }
        }
        Ok(())
    }

    async fn copy_link(
        &self,
        (grantor, parent): (&Signer, Option<&VerifiedChain>),
        grantee: &Did,
        (link, standing): (&Mandate, &Standing),
        origin: Origin,
    ) -> Result<VerifiedChain> {
        let grant = Grant { limits: link.limits.clone(), expires_at: link.expires_at };
        let issued_at = link.issued_at.unwrap_or_else(now);
        let copy = match parent {
            Some(parent) => grantor.delegate(parent, grantee.clone(), grant, issued_at),
            None => grantor.issue(grantee.clone(), grant, Form::V2, issued_at),
        };
        let copy = copy.map_err(Error::failed)?;
        self.authority.record(&copy, origin, now()).await?;
        sqlx::query("INSERT INTO totals (mandate_id, spent, held, counts) VALUES (?, ?, ?, ?)")
            .bind(&copy.leaf().id)
            .bind(standing.spent.micros())
            .bind(standing.held.micros())
            .bind(json!(standing.counts).to_string())
            .execute(self.store.writer())
            .await?;
        let carry = sqlx::query("INSERT INTO entrusted_payments VALUES (?, '', NULL, ?)").bind(&copy.leaf().id);
        carry.bind((standing.spent + standing.held).micros()).execute(self.store.writer()).await?;
        if standing.revoked {
            self.authority.revoke(&copy.leaf().id, "its original is revoked", now()).await?;
        }
        Ok(copy)
    }

    /// Who plays `did` here, under the same name where there is one, so that the guard's reasons read the same.
    async fn stand_in(&self, origin: &Studio, did: &Did) -> Result<Signer> {
        let directory = origin.directory().await?;
        let party = directory.party(did);
        let played_by = match origin.agent_holding(did, &directory).filter(|agent| agent.is_local()) {
            Some(agent) => self.did_of(&agent).await?,
            None => match self.directory().await?.by_name(&party.name).filter(|entry| entry.human == party.human) {
                Some(entry) => entry.did.clone(),
                None => {
                    let namesake = NewIdentity { name: party.name, human: party.human, ..NewIdentity::default() };
                    match self.create_identity(namesake).await {
                        Ok(identity) => identity.did,
                        Err(_) if party.human => self.person().await?,
                        Err(_) => return Ok(Signer::generate()),
                    }
                }
            },
        };
        self.signer(&played_by).await
    }
}
